"""Conversations with LLM agents, by voice and by text."""

import os

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Read when onnxruntime loads, here and in child processes.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
