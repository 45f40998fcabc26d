"""Synthetic callers, for running the benchmark without recordings."""
