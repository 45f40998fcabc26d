"""Keeps what is made or changed in the console away from the host."""
