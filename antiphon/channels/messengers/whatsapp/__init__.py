"""A number on the WhatsApp Cloud API."""
