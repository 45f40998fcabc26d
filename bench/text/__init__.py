"""The text benchmark: many sockets, many turns, and a long session."""
