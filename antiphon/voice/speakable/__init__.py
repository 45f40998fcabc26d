"""Turns what a model writes into what a voice should say."""
