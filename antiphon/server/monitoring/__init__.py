"""How an operator sees a running server: its metrics, its traces and its log."""
