"""The limits that the manual states, each with a way to ask for exactly so much."""

from bench.fuzzing.limits import children, deadlines, rates, sizes

LIMITS = [limit for module in (sizes, rates, deadlines, children) for limit in module.LIMITS]
