"""Signs operators' approvals as JWTs, which a system can verify with the public key alone."""

import hashlib

import jwt
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from jwt.algorithms import OKPAlgorithm

from antiphon.agents.events import ConfirmationAsked, Decided, Requested
from antiphon.agents.models.protocol import Json

KEY_BYTES = 32


class Notary:
    def __init__(self, private_key: bytes) -> None:
        self._key = Ed25519PrivateKey.from_private_bytes(private_key)
        self._id = hashlib.sha256(self._key.public_key().public_bytes_raw()).hexdigest()[:16]

    @property
    def public_key(self) -> Json:
        """As a JWK."""
        described = OKPAlgorithm.to_jwk(self._key.public_key(), as_dict=True)
        return described | {"kid": self._id, "use": "sig", "alg": "EdDSA"}

    def record_of(
        self, app: str, session: str, request: Requested, asked: ConfirmationAsked | None, decided: Decided | None
    ) -> str | None:
        """None unless an operator approved that call. It is the same each time."""
        if not (decided and asked and decided.approved and decided.by == "operator"):
            return None
        claims = {
            "jti": request.id,
            "sub": decided.who,
            "approved_at": int(decided.at.timestamp()),
            "app": app,
            "session": session,
            "tool": request.name,
            "arguments": request.arguments | request.bound,
            "text": asked.text,
        }
        return jwt.encode(claims, self._key, "EdDSA", {"kid": self._id})
