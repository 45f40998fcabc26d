"""Keeps what each model was asked, as its difference from the request before, and what it answered."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from antiphon.agents.models.attempts import Attempt
from antiphon.agents.models.protocol import Json
from antiphon.server.database import tables

# A request is cut after each message and each line of one, so a prompt in which only the time changes costs a line.
_CUT = re.compile(r'(?<=\\n)|(?<=\}, )(?=\{"role")')
_DIGEST_BYTES = 16

Change = str | Sequence[int]
"""A new piece, or the start and the end of a run of the base's."""

prompts = sa.Table(
    "prompts",
    tables.metadata,
    sa.Column("company", sa.String, primary_key=True),
    sa.Column("key", sa.String, primary_key=True),
    sa.Column("session", sa.String, nullable=False),
    sa.Column("thread", sa.String, nullable=False),  # The requests of one agent for one purpose.
    sa.Column("base", sa.String),
    sa.Column("changes", sa.Text, nullable=False),
    sa.Column("answer", sa.Text, nullable=False),
    sa.Column("digests", sa.LargeBinary),  # Of each piece. Only a thread's last row has them.
    sa.ForeignKeyConstraint(["session"], ["sessions.id"], name="prompts_session", ondelete="CASCADE"),
    sa.Index("prompts_by_session", "session", "thread"),
)
_lasts = sa.select(prompts.c.session, prompts.c.thread, prompts.c.key, prompts.c.digests).where(
    prompts.c.session.in_(sa.bindparam("sessions")), prompts.c.digests.is_not(None)
)
_supersede = prompts.update().filter_by(company=sa.bindparam("of"), key=sa.bindparam("base_key")).values(digests=None)


@dataclass(frozen=True)
class Prompt:
    thread: str
    pieces: list[str]
    digests: list[bytes]
    answer: str


def prompt_of(attempt: Attempt, agent: str, purpose: str) -> Prompt:
    request, calls = attempt.request, attempt.completion.calls if attempt.completion else ()
    messages = [{"role": each.get("role")} | each for each in request.messages]
    pieces = _CUT.split(_as_text({"tools": [each["function"]["name"] for each in request.tools], "messages": messages}))
    answer = {
        "text": "".join(map(str, attempt.pieces)),
        "calls": [{"id": each.id, "name": each.name, "arguments": each.arguments} for each in calls],
    }
    digests = [hashlib.blake2b(each.encode(), digest_size=_DIGEST_BYTES).digest() for each in pieces]
    return Prompt(f"{purpose}/{agent}", pieces, digests, _as_text(answer))


def write(db: sa.Connection, asked: Sequence[tuple[str, str, str, Prompt]]) -> None:
    """Each with its company, session and key, oldest first. However many they are, it takes three statements."""
    if not asked:
        return
    lasts = db.execute(_lasts, {"sessions": [session for _, session, _, _ in asked]}).mappings()
    last, rows, superseded = {(row["session"], row["thread"]): dict(row) for row in lasts}, list[Json](), list[Json]()
    for company, session, key, prompt in asked:
        base = last.get((session, prompt.thread), {"key": None, "digests": b""})
        row = {"company": company, "session": session, "thread": prompt.thread, "key": key, "base": base["key"]}
        changes = _as_text(_changes(bytes(base["digests"]), prompt))
        rows.append(row | {"changes": changes, "answer": prompt.answer, "digests": b"".join(prompt.digests)})
        last[session, prompt.thread], base["digests"] = rows[-1], None
        superseded += [{"of": company, "base_key": base["key"]}] if base["key"] else []
    db.execute(prompts.insert(), rows)
    if superseded:
        # In one order, so that two nodes cannot deadlock.
        db.execute(_supersede, sorted(superseded, key=lambda each: each["base_key"]))


def read(db: sa.Connection, company: str, session: str, key: str) -> tuple[list[str], str] | None:
    """The changes that lead to it, oldest first, and its answer."""
    own = {"company": company, "session": session}
    if not (wanted := db.execute(sa.select(prompts.c.thread, prompts.c.answer).filter_by(**own, key=key)).first()):
        return None
    thread = sa.select(prompts.c.key, prompts.c.base, prompts.c.changes).filter_by(**own, thread=wanted.thread)
    rows, chain = {row.key: row for row in db.execute(thread)}, []
    while row := rows.get(key):
        chain.append(row.changes)
        key = row.base
    return chain[::-1], wanted.answer


def rebuilt(chain: Sequence[str], answer: str) -> Json:
    """`tools`, `messages` and `answer`."""
    pieces: list[str] = []
    for changes in map(json.loads, chain):
        pieces = [piece for each in changes for piece in ([each] if isinstance(each, str) else pieces[slice(*each)])]
    return dict(json.loads("".join(pieces)), answer=json.loads(answer))


def _changes(known: bytes, prompt: Prompt) -> list[Change]:
    base = [known[at : at + _DIGEST_BYTES] for at in range(0, len(known), _DIGEST_BYTES)]
    places, changes = {digest: at for at, digest in reversed(list(enumerate(base)))}, list[Change]()
    run: list[int] = []
    for piece, digest in zip(prompt.pieces, prompt.digests, strict=True):
        if run and base[run[1] : run[1] + 1] == [digest]:
            run[1] += 1
        else:
            run = [places[digest], places[digest] + 1] if digest in places else []
            changes.append(run or piece)
    return changes


def _as_text(value: object) -> str:
    """JSON can carry half an emoji, which a database cannot."""
    return json.dumps(value, ensure_ascii=False, default=str).encode(errors="replace").decode()
