"""Pure functions of the log: where a conversation stands, and what an agent is told of it."""
