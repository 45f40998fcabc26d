"""The API's operations for operators: approvals and takeovers."""

from aiohttp import web

from antiphon.agents import takeover
from antiphon.agents.session import Session
from antiphon.server.api import bodies, cursors
from antiphon.server.api.access import caller_of
from antiphon.server.api.operations import Operation
from antiphon.server.archive import Archive


class OperatorsApi:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive

    def operations(self) -> list[Operation]:
        one, taken, signed = "/approvals/{call}", "/sessions/{session}/takeover", bodies.SignedApproval
        return [
            Operation(
                "GET", "/approvals", self.list_approvals, bodies.Approvals, query=bodies.ApprovalSearch, needs="read"
            ),
            Operation("GET", one, self.read_approval, signed, needs="read"),
            Operation("POST", one, self.decide_approval, signed, body=bodies.Verdict, needs="operate"),
            Operation("POST", taken, self.take_over, status=204, body=bodies.ByOperator, needs="operate"),
            Operation(
                "POST",
                f"{taken}/messages",
                self.reply_as_operator,
                status=204,
                body=bodies.OperatorMessage,
                needs="operate",
            ),
            Operation(
                "POST",
                "/sessions/{session}/handback",
                self.hand_back,
                status=204,
                body=bodies.Handback,
                needs="operate",
            ),
            Operation("GET", "/jwks.json", self.read_public_keys, bodies.PublicKeys, needs=None),
        ]

    async def list_approvals(self, _: web.Request, query: bodies.ApprovalSearch) -> bodies.Approvals:
        """List the calls that wait for an operator, in runs and conversations; or those that have been decided."""
        wanted = query.model_dump(include={"app", "status", "newest_first"})
        found = await self._archive.approvals(**wanted, after=cursors.read(query.cursor), limit=query.limit + 1)
        found, cursor = cursors.page(found, query.limit, lambda each: (each.asked_at, each.call))
        return bodies.Approvals(approvals=found, next=cursor)

    async def read_approval(self, request: web.Request) -> bodies.SignedApproval:
        """Read an approval, with its signed record once it has been given."""
        approval = await self._archive.approval(request.match_info["call"])
        record = await self._archive.signed_record(approval) if approval.status == "approved" else None
        return bodies.SignedApproval(**dict(approval), record=record)

    async def decide_approval(self, request: web.Request, body: bodies.Verdict) -> bodies.SignedApproval:
        """Approve or refuse a call.

        The same decision again runs nothing, and the opposite one is refused.
        """
        approval = await self._archive.approval(request.match_info["call"])
        session = await self._archive.session(approval.session)
        await session.confirm(approval.call, body.approve, await caller_of(request).acting_as(body.operator))
        return await self.read_approval(request)

    async def take_over(self, request: web.Request, body: bodies.ByOperator) -> web.Response:
        """Take a conversation from the agents, or from another operator."""
        operator = await (caller := caller_of(request)).acting_as(body.operator)
        await takeover.take_over(await self._session(request), operator, shown_as=caller.shown_as)
        return web.Response(status=204)

    async def reply_as_operator(self, request: web.Request, body: bodies.OperatorMessage) -> web.Response:
        """Write to the user of a conversation that has been taken over.

        On a call it is spoken.
        """
        operator = await (caller := caller_of(request)).acting_as(body.operator)
        await takeover.reply(await self._session(request), operator, body.text, body.id, shown_as=caller.shown_as)
        return web.Response(status=204)

    async def hand_back(self, request: web.Request, body: bodies.Handback) -> web.Response:
        """Give a conversation back to the agents."""
        await takeover.hand_back(
            await self._session(request), await caller_of(request).acting_as(body.operator), body.note
        )
        return web.Response(status=204)

    async def read_public_keys(self, _: web.Request) -> bodies.PublicKeys:
        """Get the keys that verify approvals' records."""
        return bodies.PublicKeys(keys=[self._archive.notary.public_key])

    async def _session(self, request: web.Request) -> Session:
        return await self._archive.session(request.match_info["session"])
