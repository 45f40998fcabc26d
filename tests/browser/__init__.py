"""The page, in Chromium, against a real server."""
