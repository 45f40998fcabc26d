"""The WebSocket protocol: text, and PCM audio."""
