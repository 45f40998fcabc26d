"""The call benchmark, which times voice agents from what a telephone caller would hear."""

import os

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Read when onnxruntime loads, here and in the contestants.
