"""The one exception that Antiphon raises for faults that a person can act on."""

from typing import Literal

Code = Literal[
    "app_changed",
    "bad_frame",
    "bad_output",
    "bad_settings",
    "cancelled",
    "declined",
    "empty_reply",
    "expired",
    "forbidden",
    "in_use",
    "internal",
    "key_reused",
    "limit_exceeded",
    "model_failed",
    "model_timeout",
    "model_unavailable",
    "name_taken",
    "no_call",
    "not_found",
    "not_pending",
    "outcome_unknown",
    "rate_limited",
    "server_full",
    "session_conflict",
    "session_ended",
    "speech_failed",
    "speech_unavailable",
    "spending_limit",
    "step_failed",
    "storage_failed",
    "template_failed",
    "timeout",
    "too_large",
    "unauthorised",
    "unknown_app",
    "unknown_approval",
    "unknown_file",
    "unknown_route",
    "unknown_session",
    "unreachable",
    "version_conflict",
]


class AntiphonError(Exception):
    """`code` is for programs, and `message` is a sentence that names the cause and holds no secret."""

    def __init__(self, code: Code, message: str, *, retry_after: float | None = None) -> None:
        super().__init__(code, message)
        self.code: Code = code
        self.message = message
        self.retry_after = retry_after
        """In seconds, if waiting will help."""
        self.details: dict[str, object] = {}
        """More fields for an HTTP refusal."""

    def __str__(self) -> str:
        return self.message
