"""Language models: the protocol, OpenAI-compatible endpoints and the embedded model."""
