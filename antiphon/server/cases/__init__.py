"""Conversations that are written down with what is expected of them, and run by `antiphon test`."""
