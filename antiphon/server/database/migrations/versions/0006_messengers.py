"""Messengers' chats, and the messages that come from them and go to them."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "chats",
        sa.Column("company", sa.String, primary_key=True),
        sa.Column("thread", sa.String, primary_key=True),
        sa.Column("session", sa.String, nullable=False),
        sa.Column("alias", sa.String),
        sa.Column("heard_at", sa.DateTime(timezone=True)),
        sa.Column("knocked_at", sa.DateTime(timezone=True)),
        sa.ForeignKeyConstraint(["session"], ["sessions.id"], name="chats_session", ondelete="CASCADE"),
    )
    op.create_index("chats_by_session", "chats", ["session"])
    op.create_index("chats_by_alias", "chats", ["company", "alias"])
    op.create_table(
        "inbox",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("company", sa.String, nullable=False),
        sa.Column("key", sa.String, nullable=False),
        sa.Column("thread", sa.String),
        sa.Column("body", sa.Text),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_index("inbox_by_key", "inbox", ["company", "key"], unique=True)
    op.create_index("inbox_by_thread", "inbox", ["thread", "number"])
    op.create_index("inbox_by_time", "inbox", ["at"])
    op.create_table(
        "outbox",
        sa.Column("company", sa.String, primary_key=True),
        sa.Column("session", sa.String, primary_key=True),
        sa.Column("seq", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("thread", sa.String, primary_key=True),
        sa.Column("part", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("status", sa.String, nullable=False),
        sa.Column("remote", sa.String),
        sa.Column("cause", sa.Text, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["session"], ["sessions.id"], name="outbox_session", ondelete="CASCADE"),
    )
    op.create_index("outbox_by_session", "outbox", ["session"])
    op.create_index("outbox_by_thread", "outbox", ["thread", "status"])
    op.create_index("outbox_by_remote", "outbox", ["remote"])
