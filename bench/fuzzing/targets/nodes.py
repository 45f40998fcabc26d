"""What nodes tell each other through PostgreSQL's notifications, and a reply's words among that."""

import contextlib
import json
import logging
from collections.abc import AsyncIterator
from types import SimpleNamespace
from typing import Any
from unittest import mock

from antiphon.agents.events import Caption, Delta, Notice, Trouble
from antiphon.server.database.store import TOPIC
from antiphon.server.nodes import node
from antiphon.server.nodes.relay import Relay
from bench.fuzzing.mutation import pieces_of
from bench.fuzzing.trial import Target

_SESSION, _MOST_PAYLOAD_BYTES = "0" * 32, 7999


class _AllHeardError(Exception):
    pass


async def _hear(hearer: node.Node, *payloads: str) -> None:
    async def notifies(**_: object) -> AsyncIterator[object]:
        for payload in payloads:
            yield SimpleNamespace(payload=payload)
        raise _AllHeardError

    ear: Any = SimpleNamespace(notifies=notifies)
    with contextlib.suppress(_AllHeardError):
        await hearer._keep_hearing(ear)


async def _notification(text: str) -> None:
    """Whoever can connect to the database can notify. The node has to hear what comes next."""
    (hearer := node.Node()).listen("next", heard := mock.Mock())
    with mock.patch.object(logging.Logger, "_log"):
        await _hear(hearer, text, '[1,["next"]]')
    assert heard.called


def _relay(told: list[Notice]) -> Relay:
    log: Any = SimpleNamespace(announce=told.append, relayed=None, standing=SimpleNamespace(dialogue=[]))
    return Relay(log)


async def _reply(text: str) -> None:
    """Every notification fits, and the words arrive whole and once, though all are told again for a late node."""
    holder, sender, told = _relay([]), node.Node(), list[Notice]()
    items: list[Notice] = [
        *(Delta("r", piece) for piece in pieces_of(text)),
        Caption("user", text),
        Trouble("bad_frame", text),
    ]
    sender._connected.set()
    for notice in [*(each for item in items for each in holder.packed(item)), *holder.words(Delta("r", text), 0)]:
        sender.tell(TOPIC, _SESSION, "notice", 1, notice)
    payloads = [f"[{2**62},{batch}]" for batch in node._batches(sender._outgoing)]
    assert all(len(each.encode()) <= _MOST_PAYLOAD_BYTES for each in payloads)
    follower = _relay(told)
    (hearer := node.Node()).listen(TOPIC, lambda *fields: follower.unpack(fields[-1]))
    await _hear(hearer, *payloads)
    assert "".join(each.text for each in told if isinstance(each, Delta)) == text
    assert [type(each) for each in told[-2:]] == [Caption, Trouble]


_PAYLOAD = json.dumps([1, [TOPIC, _SESSION, "hush", "a", 3], [""], ["keys"]])
TARGETS = [
    Target("nodes' notifications", _notification, [_PAYLOAD], longest=_MOST_PAYLOAD_BYTES),
    Target("relayed replies", _reply, ['We open at "9".\n\nДо свидания 😀'], longest=16_000, slowness=5),
]
