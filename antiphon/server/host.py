"""What all the companies of one server share."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from yarl import URL

from antiphon.agents.app.definition import App
from antiphon.agents.tasks import Tasks
from antiphon.agents.tools.toolbox import Toolbox
from antiphon.channels.limits import Limits
from antiphon.server.billing.books import Books
from antiphon.server.config import ServerConfig
from antiphon.server.database.store import SqlStore
from antiphon.server.knowledge.libraries import Libraries
from antiphon.server.models import Models
from antiphon.server.monitoring.monitor import Monitor
from antiphon.server.nodes.holds import Holds
from antiphon.server.telephones import Telephones
from antiphon.server.vault import Vault
from antiphon.server.watching.index import Index
from antiphon.server.watching.overhearing import Overhearing
from antiphon.server.watching.presence import Presence
from antiphon.voice.calls import Calls


@dataclass(kw_only=True)
class Host:
    config: ServerConfig
    public_url: URL | None
    limits: Limits
    vault: Vault
    books: Books
    models: Models
    libraries: Libraries
    calls: Calls
    monitor: Monitor
    telephones: Telephones
    open_toolbox: Callable[[App, contextlib.AsyncExitStack], Awaitable[Toolbox]]
    tasks: Tasks
    tool_tasks: Tasks
    preload_speech: bool
    store: SqlStore | None = None
    """While the server runs."""
    index: Index = field(init=False)
    holds: Holds = field(init=False)
    presence: Presence = field(init=False)
    overhearing: Overhearing = field(init=False)
    """These are set with the store."""
    stopping: asyncio.Event = field(default_factory=asyncio.Event)
    draining: bool = False
    listening: bool = False
    """A server that is only chatted with or tested never is, and so takes no real mail, message or tick."""
