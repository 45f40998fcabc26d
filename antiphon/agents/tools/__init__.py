"""Tools: what the model is offered, and how a call is checked, confirmed and run."""
