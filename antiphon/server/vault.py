"""Encrypts the secrets that the database holds, with a key that it does not."""

import base64
import contextlib
import hashlib
import logging
import os
import secrets
import tempfile
from pathlib import Path
from typing import Self

from cryptography.fernet import Fernet, InvalidToken

from antiphon.agents.errors import AntiphonError

log = logging.getLogger(__name__)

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
        """With none given, the key is in this file, which setting up the console or storing a secret variable makes."""

    @classmethod
    def from_environment(cls) -> Self:
        return cls(os.environ.get(VARIABLE, "").strip())

    def has_key(self) -> bool:
        return bool(self._key) or self.path.exists()

    def make_key(self) -> None:
        self._cipher(make=True)

    def seal(self, secret: str) -> str:
        return self._cipher(make=True).encrypt(secret.encode()).decode()

    def open(self, sealed: str) -> str:
        try:
            return self._cipher(make=False).decrypt(sealed).decode()
        except InvalidToken:
            message = f"The database's secrets were encrypted with another key; set {VARIABLE} to that one."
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
                    log.warning("The database's secrets now need the key in %s. Back it up.", self.path.absolute())
        if len(key := self.path.read_text(errors="replace").strip()) < _SHORTEST:
            raise OSError(0, "It is empty, or cut short")
        return key
