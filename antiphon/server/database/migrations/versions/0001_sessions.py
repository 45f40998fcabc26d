"""Apps' versions, sessions, their events, and usage."""

from datetime import datetime

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _created_at() -> sa.Column[datetime]:
    now = sa.func.current_timestamp()
    return sa.Column("created_at", sa.DateTime(timezone=True), nullable=False, server_default=now)


def upgrade() -> None:
    op.create_table(
        "app_versions",
        sa.Column("company", sa.String, primary_key=True),
        sa.Column("version", sa.String, primary_key=True),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("definition", sa.JSON, nullable=False),
        _created_at(),
    )
    op.create_table(
        "sessions",
        sa.Column("id", sa.String, primary_key=True),
        *(sa.Column(n, sa.String, nullable=False) for n in ("company", "app", "app_version", "channel", "token_hash")),
        sa.Column("user", sa.JSON, nullable=False),
        _created_at(),
        sa.ForeignKeyConstraint(
            ["company", "app_version"], ["app_versions.company", "app_versions.version"], name="sessions_app_version"
        ),
    )
    op.create_table(
        "events",
        sa.Column("company", sa.String, primary_key=True),
        sa.Column("session", sa.String, primary_key=True),
        sa.Column("seq", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("type", sa.String, nullable=False),
        sa.Column("data", sa.JSON, nullable=False),
        sa.ForeignKeyConstraint(["session"], ["sessions.id"], name="events_session", ondelete="CASCADE"),
    )
    op.create_table(
        "usage",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        *(sa.Column(name, sa.String, nullable=False) for name in ("company", "session", "model")),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("input_tokens", "output_tokens")),
        _created_at(),
    )
    op.create_index("usage_by_session", "usage", ["company", "session"])
