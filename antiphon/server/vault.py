"""Encrypts the secrets that the database holds, with a key that it does not."""

import base64
import contextlib
import hashlib
import os
import secrets
import tempfile
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken

from antiphon.agents.errors import AntiphonError

VARIABLE = "ANTIPHON_SECRET_KEY"
_SHORTEST = 32


class Vault:
    """Everything here may block."""

    def __init__(self, given: str) -> None:
        if given and len(given) < _SHORTEST:
            advice = "`openssl rand -hex 32` makes one"
            raise AntiphonError("bad_settings", f"{VARIABLE} should have {_SHORTEST} characters or more; {advice}.")
        self._key = given
        self.path = Path("antiphon.key")
        """With none given, the key is in this file, which is made when the first secret is stored."""

    def seal(self, secret: str) -> str:
        return self._cipher(make=True).encrypt(secret.encode()).decode()

    def open(self, sealed: str) -> str:
        try:
            return self._cipher(make=False).decrypt(sealed).decode()
        except InvalidToken:
            message = f"A secret in the database was encrypted with another key; set {VARIABLE} to that one."
            raise AntiphonError("bad_settings", message) from None

    def _cipher(self, *, make: bool) -> Fernet:
        try:
            self._key = self._key or self._from_file(make=make)
        except OSError as error:
            cause = f"The key to the database's secrets, {self.path.name}, cannot be used: {error.strerror}"
            raise AntiphonError("bad_settings", f"{cause}. Put it back, or set {VARIABLE}.") from None
        return Fernet(base64.urlsafe_b64encode(hashlib.sha256(self._key.encode(errors="replace")).digest()))

    def _from_file(self, *, make: bool) -> str:
        if make and not self.path.exists():
            # It is on the disk, and whole, before anything depends on it. Of two servers, the first one's stands.
            with tempfile.NamedTemporaryFile(dir=self.path.parent, buffering=0) as new:
                new.write(secrets.token_hex(_SHORTEST).encode())
                os.fsync(new.fileno())
                with contextlib.suppress(FileExistsError):
                    self.path.hardlink_to(new.name)
        return self.path.read_text().strip()
