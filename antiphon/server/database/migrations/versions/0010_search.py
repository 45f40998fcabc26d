"""What sessions are listed and found by. A running server fills these tables in, so that this takes no time."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_table(
        "digests",
        sa.Column("session", sa.String, primary_key=True),
        sa.Column("company", sa.String, nullable=False),
        sa.Column("app", sa.String, nullable=False),
        sa.Column("channel", sa.String, nullable=False),
        sa.Column("through", sa.Integer, nullable=False),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("state", sa.String, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("shown", sa.JSON, nullable=False),
        sa.ForeignKeyConstraint(["session"], ["sessions.id"], name="digests_session", ondelete="CASCADE"),
    )
    op.create_index("digests_by_time", "digests", ["company", "kind", "at", "session"])
    for column in ("app", "state"):
        op.create_index(f"digests_by_{column}", "digests", ["company", "kind", column, "at", "session"])
    op.create_table(
        "words",
        sa.Column("session", sa.String, primary_key=True),
        sa.Column("company", sa.String, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.ForeignKeyConstraint(["session"], ["sessions.id"], name="words_session", ondelete="CASCADE"),
    )
    op.create_index("approvals_by_time", "approvals", ["company", "asked_at", "call"])
