"""What a caller is told when the database fails. The cause may quote stored data, so only the log has it."""

import logging

from antiphon.agents.errors import AntiphonError

log = logging.getLogger(__name__)


def failure(cause: object, what: str = "The database failed") -> AntiphonError:
    log.error("%s: %s", what, cause)
    return AntiphonError("storage_failed", "The database failed; the server's log has the cause.")
