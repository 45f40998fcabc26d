"""Companies, each of which owns apps, sessions, knowledge, variables, users and keys."""
