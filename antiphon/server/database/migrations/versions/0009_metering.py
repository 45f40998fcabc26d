"""What is used, what it costs, and plans."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

_COST = ("cost_units", "cost_micros", "cost_picos")
_MEASURES = ("count", "milliseconds", "input_tokens", "output_tokens", "dropped_tokens", "estimated_tokens")


def upgrade() -> None:
    columns: list[sa.Column[Any]] = [
        sa.Column("key", sa.String),
        sa.Column("app", sa.String, nullable=False, server_default=""),
        sa.Column("kind", sa.String, nullable=False, server_default="model"),
        sa.Column("name", sa.String, nullable=False, server_default=""),
        sa.Column("milliseconds", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("estimated", sa.Boolean, nullable=False, server_default=sa.false()),
        *(sa.Column(name, sa.String) for name in ("cost", "currency", "agent", "purpose", "status")),
        *(sa.Column(name, sa.Integer) for name in ("seq", "first_token_ms")),
    ]
    for column in columns:
        op.add_column("usage", column)
    op.execute(
        "UPDATE usage SET key = CAST(id AS TEXT), name = model,"
        " app = COALESCE((SELECT app FROM sessions WHERE sessions.id = usage.session), '')"
    )
    op.create_index("usage_by_key", "usage", ["company", "key"], unique=True)
    op.create_table(
        "usage_totals",
        sa.Column("company", sa.String, primary_key=True),
        sa.Column("quarter", sa.Integer, primary_key=True, autoincrement=False),
        *(sa.Column(name, sa.String, primary_key=True) for name in ("app", "kind", "name", "currency")),
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in (*_MEASURES, *_COST)),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "spending",
        sa.Column("day", sa.Date, primary_key=True),
        sa.Column("company", sa.String, primary_key=True),
        sa.Column("currency", sa.String, primary_key=True),
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in _COST),
    )
    op.create_table(
        "prompts",
        sa.Column("company", sa.String, primary_key=True),
        sa.Column("key", sa.String, primary_key=True),
        sa.Column("session", sa.String, nullable=False),
        sa.Column("thread", sa.String, nullable=False),
        sa.Column("base", sa.String),
        sa.Column("changes", sa.Text, nullable=False),
        sa.Column("answer", sa.Text, nullable=False),
        sa.Column("digests", sa.LargeBinary),
        sa.ForeignKeyConstraint(["session"], ["sessions.id"], name="prompts_session", ondelete="CASCADE"),
    )
    op.create_index("prompts_by_session", "prompts", ["session", "thread"])
    op.create_table(
        "plans", sa.Column("name", sa.String, primary_key=True), sa.Column("terms", sa.JSON, nullable=False)
    )
    op.create_table(
        "subscriptions",
        sa.Column("company", sa.String, primary_key=True),
        sa.Column("plan", sa.String, sa.ForeignKey("plans.name", name="subscriptions_plan"), nullable=False),
    )
    _total_the_past()


def _total_the_past() -> None:
    """A message is counted at the time when its session began."""
    on_sqlite = op.get_bind().dialect.name == "sqlite"
    seconds = "strftime('%s', created_at)" if on_sqlite else "FLOOR(EXTRACT(EPOCH FROM created_at))"
    messages = "sessions JOIN events ON events.session = sessions.id WHERE events.type IN ('user', 'agent')"
    for table, source, kind, name, tokens in (
        ("usage", "usage", "kind", "name", "input_tokens, output_tokens"),
        ("sessions", "sessions", "CASE channel WHEN 'run' THEN 'run' ELSE 'conversation' END", "''", None),
        ("sessions", messages, "'message'", "''", None),
    ):
        op.execute(
            "INSERT INTO usage_totals"
            " SELECT company, quarter, app, kind, name, '', COUNT(*), 0, SUM(input_tokens), SUM(output_tokens),"
            f" 0, 0, 0, 0, 0 FROM (SELECT {table}.company, CAST({seconds} AS BIGINT) / 900 AS quarter, app,"
            f" {kind} AS kind, {name} AS name, {tokens or '0 AS input_tokens, 0 AS output_tokens'} FROM {source}) past"
            " GROUP BY company, quarter, app, kind, name"
        )
