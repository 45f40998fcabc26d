"""Speech engines behind OpenAI-compatible audio endpoints."""
