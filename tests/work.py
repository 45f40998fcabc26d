"""Counts the work that the event loop's thread does, which unlike its time is the same on every machine."""

import collections
import contextlib
import sys


@contextlib.contextmanager
def counted_calls():
    """Of Python's functions, by qualified name."""
    calls = collections.Counter()

    def count(frame, event, _):
        if event == "call":
            calls[frame.f_code.co_qualname] += 1

    sys.setprofile(count)
    try:
        yield calls
    finally:
        sys.setprofile(None)
