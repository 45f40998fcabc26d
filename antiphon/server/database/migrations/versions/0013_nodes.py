"""What several nodes have to know of each other's work: changes to apps, drafts, and calls."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("companies", sa.Column("stamp", sa.BigInteger, nullable=False, server_default="0"))
    op.create_table(
        "drafts",
        sa.Column("company", sa.String, primary_key=True),
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("content", sa.JSON, nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "lines",
        sa.Column("company", sa.String, primary_key=True),
        sa.Column("app", sa.String, primary_key=True),
        sa.Column("call", sa.String, primary_key=True),
        sa.Column("node", sa.BigInteger, nullable=False),
        sa.Column("address", sa.String),
        sa.Column("ticket", sa.String),
        sa.Column("offer", sa.JSON(none_as_null=True)),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "presence",
        sa.Column("session", sa.String, primary_key=True),
        sa.Column("node", sa.BigInteger, primary_key=True, autoincrement=False),
    )
