"""What is said and done: apps, events, sessions and models."""
