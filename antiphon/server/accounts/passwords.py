"""Hashes and checks passwords, off the event loop and with a limit on guessing."""

import asyncio
import unicodedata

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from antiphon.agents.errors import AntiphonError
from antiphon.channels.limits import Allowance

SHORTEST, LONGEST = 12, 256
GUESSES = 10
_FEWEST_DIFFERENT = 5
# OWASP's parameters. The library's own would take four cores from the calls in progress.
_argon2 = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)


class Passwords:
    def __init__(self) -> None:
        self._one_at_a_time = asyncio.Lock()
        self._guesses = Allowance(GUESSES, 15 * 60, "There have been {} wrong passwords for this account.")

    async def hash_new(self, password: str, email: str) -> str:
        if len(password) < SHORTEST:
            raise AntiphonError("bad_frame", f"A password needs {SHORTEST} characters or more.")
        if len(set(password)) < _FEWEST_DIFFERENT or password.lower() in email:
            raise AntiphonError(
                "bad_frame", "That password is too easy to guess. A few unrelated words make a good one."
            )
        async with self._one_at_a_time:
            return await asyncio.to_thread(_argon2.hash, _encoded(password))

    async def matches(self, password: str, known: str | None, *, account: str) -> bool:
        """It takes as long, and counts the same, whether or not there is such an account."""
        self._guesses.take(account, asyncio.get_running_loop().time())
        async with self._one_at_a_time:
            if right := await asyncio.to_thread(_matches, _encoded(password), known):
                self._guesses.forget(account)
        return right


def _matches(password: bytes, known: str | None) -> bool:
    if known is None:
        _argon2.hash(password)
        return False
    try:
        return _argon2.verify(known, password)
    except VerificationError:
        return False


def _encoded(password: str) -> bytes:
    """Keyboards differ in how they compose a letter such as й."""
    return unicodedata.normalize("NFKC", password).encode(errors="replace")
