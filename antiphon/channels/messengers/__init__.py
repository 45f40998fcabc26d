"""Telegram, WhatsApp and amoCRM. Each only translates: `server/messengers` stores, orders and retries for them all."""
