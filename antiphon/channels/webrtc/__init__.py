"""Calls from a browser, over WebRTC."""
