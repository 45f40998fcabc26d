"""An app: its definition, and how it is read from a file."""
