"""The exception for faults that the person running the benchmark can act on."""


class BenchError(Exception):
    """Its message is printed in place of a traceback."""
