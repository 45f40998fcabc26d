"""Waits for what other processes bring about."""

import asyncio
import inspect

PATIENCE_S = 40


async def until(condition, describe=None):
    """Returns the first true value. `describe` gives what to show if none comes."""
    deadline = asyncio.get_running_loop().time() + PATIENCE_S
    while True:
        value = condition()
        if value := await value if inspect.isawaitable(value) else value:
            return value
        assert asyncio.get_running_loop().time() < deadline, describe() if describe else "it never came about"
        await asyncio.sleep(0.02)
