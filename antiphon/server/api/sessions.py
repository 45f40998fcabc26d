"""The API's operations on sessions."""

from aiohttp import web

from antiphon.agents.errors import AntiphonError
from antiphon.agents.files.folder import Folder
from antiphon.agents.session import Session
from antiphon.channels import transfers, wire
from antiphon.server.api import bodies, cursors, replies
from antiphon.server.api.operations import BYTES, EVENT_STREAM, WAV, Operation
from antiphon.server.api.playback import play
from antiphon.server.archive import Archive, trigger_of
from antiphon.server.audit import audit_of


class SessionsApi:
    def __init__(self, archive: Archive, file_bytes: int) -> None:
        self._archive, self._file_bytes = archive, file_bytes

    def operations(self) -> list[Operation]:
        one, reply = "/sessions/{session}", bodies.Reply
        return [
            Operation(
                "POST", "/apps/{app}/sessions", self.create_session, bodies.Opened, 201, bodies.NewSession, needs="talk"
            ),
            Operation("GET", "/sessions", self.list_sessions, bodies.Page, query=bodies.Search, needs="read"),
            Operation("GET", one, self.read_session, bodies.Transcript, query=bodies.Since, needs="read"),
            Operation("GET", f"{one}/audit", self.read_audit, bodies.Audit, needs="read"),
            Operation("DELETE", one, self.delete_session, status=204, needs="talk"),
            Operation(
                "POST",
                f"{one}/messages",
                self.send_message,
                reply,
                body=bodies.NewMessage,
                gives=EVENT_STREAM,
                needs="talk",
            ),
            Operation(
                "POST", f"{one}/confirm", self.confirm, reply, body=bodies.Decision, gives=EVENT_STREAM, needs="talk"
            ),
            Operation("POST", f"{one}/interrupt", self.interrupt, status=204, needs="talk"),
            Operation("POST", f"{one}/mode", self.set_mode, status=204, body=bodies.NewMode, needs="talk"),
            Operation(
                "POST",
                f"{one}/files",
                self.upload_file,
                wire.Attachment,
                201,
                query=bodies.Naming,
                takes=BYTES,
                needs="talk",
            ),
            Operation("GET", f"{one}/files/{{file}}", self.download_file, gives=BYTES, needs="read"),
            Operation("GET", f"{one}/recordings/{{recording}}", self.download_recording, gives=WAV, needs="review"),
        ]

    async def create_session(self, request: web.Request, body: bodies.NewSession) -> bodies.Opened:
        """Begin a session.

        The answer comes once the agent waits for the user, and holds the greeting.
        """
        served = self._archive.served(request.match_info["app"])
        session, token = await served.sessions.open("api", body.user.model_dump(exclude_none=True), body.vars)
        opening, record = await replies.whole(session, 1), await self._archive.record(session.id)
        return bodies.Opened(**dict(bodies.Session.model_validate(record)), **dict(opening), token=token)

    async def list_sessions(self, _: web.Request, query: bodies.Search) -> bodies.Page:
        """List the sessions of every channel, newest first."""
        wanted = query.model_dump(exclude={"cursor", "limit"})
        found = await self._archive.store.list_sessions(
            self._archive.company, **wanted, before=cursors.read(query.cursor), limit=query.limit + 1
        )
        found, cursor = cursors.page(found, query.limit, lambda each: (each.created_at, each.id))
        return bodies.Page(sessions=[bodies.Session.model_validate(each) for each in found], next=cursor)

    async def read_session(self, request: web.Request, query: bodies.Since) -> bodies.Transcript:
        """Read a session's transcript."""
        return await self._archive.transcript(request.match_info["session"], query.after)

    async def read_audit(self, request: web.Request) -> bodies.Audit:
        """Read what ran in a session or a run, with inputs, outputs and who decided."""
        record = await self._archive.record(request.match_info["session"])
        events = await self._archive.store.read(self._archive.company, record.id)
        return bodies.Audit(trigger=trigger_of(events), entries=audit_of(events))

    async def delete_session(self, request: web.Request) -> web.Response:
        """Delete a session, with its transcript, files and recordings.

        Its clients are told that it has ended. A tool that is running is not stopped, and its result is dropped.
        """
        await self._archive.delete(request.match_info["session"])
        return web.Response(status=204)

    async def send_message(self, request: web.Request, body: bodies.NewMessage) -> bodies.Reply | web.StreamResponse:
        """Send the user's message, and get the reply.

        It interrupts a reply in progress. The reply goes on if the connection is lost.
        """
        session = await self._session(request)
        said = await session.accept(body.text, body.id, files=body.files)
        return await replies.answer(request, session, said, stream=body.stream)

    async def confirm(self, request: web.Request, body: bodies.Decision) -> bodies.Reply | web.StreamResponse:
        """Give the user's decision on a confirmation, and get what follows.

        The same decision again gives the same answer, and runs nothing.
        """
        session = await self._session(request)
        decided = await session.confirm(body.call, body.approve)
        return await replies.answer(request, session, decided, stream=body.stream)

    async def interrupt(self, request: web.Request) -> web.Response:
        """Stop the reply in progress."""
        await (await self._session(request)).interrupt()
        return web.Response(status=204)

    async def set_mode(self, request: web.Request, body: bodies.NewMode) -> web.Response:
        """Put the session in one of its app's modes."""
        await (await self._session(request)).set_mode(body.mode)
        return web.Response(status=204)

    async def upload_file(self, request: web.Request, query: bodies.Naming) -> wire.Attachment:
        """Store a file, for a message to name."""
        return await transfers.receive(request, await self._session(request), self._file_bytes)

    async def download_file(self, request: web.Request) -> web.StreamResponse:
        """Get a file that the user or a tool sent."""
        record = await self._archive.record(request.match_info["session"])
        return await transfers.send(request, Folder(self._archive.store, self._archive.company, record.id), {})

    async def download_recording(self, request: web.Request) -> web.StreamResponse:
        """Get a call's recording, with the caller on the left and the agent on the right."""
        record = await self._archive.record(request.match_info["session"])
        for recording in await self._archive.recordings.of(record.id):
            if recording.id == request.match_info["recording"]:
                return await play(request, recording, self._archive.store.storage)
        raise AntiphonError("unknown_file", "This session has no recording with that id, or it has expired.")

    async def _session(self, request: web.Request) -> Session:
        return await self._archive.session(request.match_info["session"])
