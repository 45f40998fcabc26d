"""Users, how they sign in, and API keys."""
