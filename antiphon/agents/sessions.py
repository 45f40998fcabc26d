"""Opens and resumes one app's sessions."""

import dataclasses
import hashlib
import hmac
import json
import re
import secrets
import uuid
import weakref
from collections.abc import Callable, Mapping, Sequence

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from antiphon.agents.cast import Cast
from antiphon.agents.errors import AntiphonError
from antiphon.agents.events import Attachment, Event, Failed, Triggered, VarsGiven
from antiphon.agents.flow.standing import Standing
from antiphon.agents.hold import Hold
from antiphon.agents.jobs import first_jobs
from antiphon.agents.lingering import Lingering
from antiphon.agents.log import Log
from antiphon.agents.meter import Counted, Meter, Tab
from antiphon.agents.models.protocol import Json
from antiphon.agents.session import Session
from antiphon.agents.store import SessionRecord, Store
from antiphon.agents.versions import earlier_cast
from antiphon.agents.witness import Witness

RUN = "run"
"""The channel of a session with no user."""
MAX_VARS_CHARACTERS = 4000
APP_GONE = "The app is no longer there."
ID = re.compile("[0-9a-f]{32}")
VariablesFor = Callable[[Json], Mapping[str, str]]
"""What a stored version of the app may read as `${NAME}`."""
HoldFor = Callable[[Session, bool], Hold]
"""Is also told whether this server holds the session already."""
WitnessFor = Callable[[str, str, Log | None], Witness]
"""Is given a company, an app, and the log of a session if it is for one."""


class Sessions:
    def __init__(
        self, store: Store, company: str, name: str, meter: Meter, hold_for: HoldFor, witness_for: WitnessFor
    ) -> None:
        """Call `run_on` before anything else."""
        self._store, self._company, self._name = store, company, name
        self._hold_for, self._witness_for = hold_for, witness_for
        self.tab = Tab(meter, name, witness=witness_for(company, name, None))
        """For what belongs to no one session."""
        self._version, self._definitions = "", dict[str, Json]()
        self._variables: VariablesFor = lambda _: {}
        self._casts, self._run_casts = dict[str, Cast](), dict[str, Cast]()
        # A session stays in memory for as long as a client, a call or its own reply refers to it.
        self._live: weakref.WeakValueDictionary[str, Session] = weakref.WeakValueDictionary()
        self._lingering = Lingering()

    def run_on(self, cast: Cast, version: str, definition: Json, variables: VariablesFor) -> None:
        """New sessions are of that version, which has been stored. Those in progress take its connections."""
        self._version, self._definitions[version], self._variables = version, definition, variables
        self._casts, self._run_casts = {version: cast}, {}
        for session in list(self._live.values()):
            own, fault = self._cast_for(session.record)
            session.follow(own)
            if fault:
                cast.tasks.start(_end_for_change(session, fault))

    @property
    def busy(self) -> bool:
        return any(session.in_progress for session in self._live.values())

    async def end_live(self) -> None:
        for session in list(self._live.values()):
            await _end_for_change(session, APP_GONE)

    async def open(
        self,
        channel: str,
        user: Json | None = None,
        given: Json | None = None,
        *,
        trigger: Json | None = None,
        session_id: str | None = None,
        first: Sequence[Event] = (),
        files: Sequence[tuple[Attachment, bytes]] = (),
        callback: Json | None = None,
        claimed: bool = True,
    ) -> tuple[Session, str]:
        """A new session, and the token that resumes it. Only the token's hash is kept. `given` are variables.

        `first` are more events to store with it. One that is not `claimed` gets its token when its user next comes.
        Raises with `session_conflict` if `session_id` is taken.
        """
        if len(json.dumps(given or {}, ensure_ascii=False)) > MAX_VARS_CHARACTERS:
            raise AntiphonError("too_large", f"`vars` may hold {MAX_VARS_CHARACTERS:,} characters.")
        self._casts[self._version].app.check_mode(given or {})
        token = secrets.token_urlsafe(32)
        record = SessionRecord(
            id=session_id or uuid.uuid4().hex,
            app=self._name,
            app_version=self._version,
            channel=channel,
            token_hash=hash_of(token) if claimed else "",
            user=_storable(user or {}),
            callback=callback,
        )
        events: list[Event] = [VarsGiven(vars=given)] if given else []
        events += [Triggered(trigger=trigger)] if trigger else []
        events = [event.model_copy(update={"seq": seq}) for seq, event in enumerate([*events, *first], 1)]
        jobs = first_jobs(record, Standing(self._cast_for(record)[0].app, {}))
        held = (trigger or {}).get("type") == "call"  # Its line is here.
        await self._store.create_session(self._company, record, events, jobs, files, held=held)
        self.tab.add(Counted("run" if channel == RUN else "conversation"))
        self.tab.add_events(events)
        return await self._enliven(record, events, held=held), token

    async def claim(self, user_id: str) -> tuple[Session, str] | None:
        """The conversation that a flow has begun with that user, if they have yet to see it, and its token."""
        token = secrets.token_urlsafe(32)
        found = await self._store.find_conversation(self._company, self._name, user_id, unclaimed=True)
        if not (found and await self._store.claim_session(self._company, found, hash_of(token))):
            return None
        session = await self.resume(found, None)
        session.record = dataclasses.replace(session.record, token_hash=hash_of(token))
        return session, token

    async def resume(self, session_id: str, token: str | None) -> Session:
        """A token of None is for the program that runs the server, which needs none."""
        session = await self._resume(session_id, token)
        self._lingering.keep(session, self._casts[self._version].tasks)
        return session

    async def _resume(self, session_id: str, token: str | None) -> Session:
        live = self.live(session_id)
        record = live.record if live and live.record.token_hash else None  # Another server may have given it one.
        if not record and ID.fullmatch(session_id):
            record = await self._store.load_session(self._company, session_id)
        if not record or record.app != self._name or not _fits(token, record):
            raise AntiphonError("unknown_session", "There is no session with that id and token.")
        if live:
            live.record = dataclasses.replace(live.record, token_hash=record.token_hash)
            if not live.log.hold.mine:
                await live.log.catch_up()
            return live
        if record.app_version not in self._definitions:
            self._definitions[record.app_version] = await self._store.load_app(self._company, record.app_version)
        return await self._enliven(record, await self._store.read(self._company, session_id))

    def live(self, session_id: str) -> Session | None:
        """The session, if it is in memory."""
        session = self._live.get(session_id)
        return session if session and not session.log.erased else None

    async def _enliven(self, record: SessionRecord, events: list[Event], *, held: bool = False) -> Session:
        if not (session := self.live(record.id)):
            cast, fault = self._cast_for(record)
            log = Log(self._store, self._company, record, Standing(cast.app, record.user), events, self.tab.meter)
            log.tab.witness = self._witness_for(self._company, self._name, log)
            self._live[record.id] = session = Session(record, cast, log)
            log.hold = self._hold_for(session, held)
            if fault:
                await _end_for_change(session, fault)
        return session

    def _cast_for(self, record: SessionRecord) -> tuple[Cast, str | None]:
        """If its version cannot run here, the present one and the reason."""
        version, fault = record.app_version, None
        if version not in self._casts:
            try:
                self._casts[version] = earlier_cast(
                    self._casts[self._version], self._definitions[version], self._variables(self._definitions[version])
                )
            except ValidationError as error:
                version, fault = self._version, f"Its version of the app cannot run: {error.errors()[0]['msg']}."
        cast = self._casts[version]
        if record.channel == RUN and version not in self._run_casts:
            self._run_casts[version] = dataclasses.replace(cast, app=cast.app.for_runs())
        return self._run_casts[version] if record.channel == RUN else cast, fault


def app_changed(cause: str) -> Failed:
    message = "The app has changed, and this conversation cannot go on. Please start a new one."
    return Failed(code="app_changed", message=message, cause=cause)


async def _end_for_change(session: Session, cause: str) -> None:
    await session.end("app_changed", app_changed(cause))


def _storable(user: Json) -> Json:
    """A name that a site cut short may end in half an emoji, which could be stored and never read out again."""
    text = json.dumps(to_jsonable_python(user, fallback=str), ensure_ascii=False)
    return dict(json.loads(text.encode(errors="replace")))


def hash_of(token: str) -> str:
    """A token is too random to guess, so a quick hash is enough."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _fits(token: str | None, record: SessionRecord) -> bool:
    return token is None or hmac.compare_digest(hash_of(token), record.token_hash)
