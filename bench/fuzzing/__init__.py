"""Gives each parser damaged and stretched input, and tries each stated limit at its edge."""
