"""How it runs: the command line, HTTP, the database and the shared models."""
