"""Stored keys that are made from other values."""

import hashlib
import json


def fingerprint(*parts: object) -> str:
    """With it no table or job names a person, and an id of any length fits an index. It must never change."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]
