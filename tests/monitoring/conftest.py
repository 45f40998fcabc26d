"""A server with a console, and a queue with no worker."""

from tests.accounts.conftest import start  # noqa: F401
from tests.background.conftest import no_worker  # noqa: F401
