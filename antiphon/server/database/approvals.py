"""Finds operators' confirmations across sessions."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

import sqlalchemy as sa

from antiphon.agents.events import ConfirmationAsked, Decided
from antiphon.agents.models.protocol import Json
from antiphon.server.database import tables

Status = Literal["pending", "approved", "refused", "expired"]


@dataclass(frozen=True)
class StoredApproval:
    session: str
    app: str
    channel: str
    user: Json
    status: Status
    asked: ConfirmationAsked
    decided: Decided | None


def find_approvals(
    db: sa.Connection,
    company: str,
    *,
    call: str | None = None,
    app: str | None = None,
    status: Status | Literal["closed"] | None = None,
    after: tuple[datetime, str] | None = None,
    limit: int = 1,
    newest_first: bool = False,
) -> list[StoredApproval]:
    """`closed` is any status but `pending`. `after` is the time and the call of the last one seen."""
    approval, session, asked, decided = tables.approvals.c, tables.sessions.c, *(tables.events.alias() for _ in "ad")
    lapsed = (approval.status == "pending") & (approval.expires_at <= datetime.now(UTC))
    wanted = [approval.company == company, *[approval.call == call] * bool(call), *[session.app == app] * bool(app)]
    if status == "closed":
        wanted.append((approval.status != "pending") | lapsed)
    elif status:
        wanted.append(
            (approval.status == status) | lapsed if status == "expired" else (approval.status == status) & ~lapsed
        )
    order = approval.asked_at, approval.call
    if after:
        wanted.append(sa.tuple_(*order) < after if newest_first else sa.tuple_(*order) > after)

    def is_event(event: sa.FromClause, seq: sa.ColumnElement[int]) -> sa.ColumnElement[bool]:
        return (event.c.company == company) & (event.c.session == approval.session) & (event.c.seq == seq)

    shown = sa.case((lapsed, "expired"), else_=approval.status)
    query = (
        sa.select(session.id, session.app, session.channel, session.user, shown, asked.c.data, decided.c.data)
        .select_from(tables.approvals.join(tables.sessions))
        .join(asked, is_event(asked, approval.seq))
        .outerjoin(decided, is_event(decided, approval.decision))
    )
    query = query.where(*wanted).order_by(*(column.desc() if newest_first else column for column in order))
    rows = db.execute(query.limit(limit))
    return [StoredApproval(*row[:5], ConfirmationAsked(**row[5]), row[6] and Decided(**row[6])) for row in rows]
