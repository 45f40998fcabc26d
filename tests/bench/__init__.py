"""Tests that the benchmark itself measures rightly."""
