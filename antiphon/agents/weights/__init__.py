"""Model files: found in a folder or on the hub, converted once, and never left half made."""
