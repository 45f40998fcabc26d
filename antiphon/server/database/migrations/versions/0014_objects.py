"""The objects in the host's storage."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.create_table(
        "objects",
        sa.Column("key", sa.String, primary_key=True),
        sa.Column("session", sa.String),
        sa.Column("expires_at", sa.DateTime(timezone=True)),
        sa.Column("putting_until", sa.DateTime(timezone=True)),
        sa.ForeignKeyConstraint(["session"], ["sessions.id"], name="objects_session", ondelete="SET NULL"),
    )
    op.create_index("objects_by_session", "objects", ["session"])
    op.create_index("objects_by_expiry", "objects", ["expires_at"])
    op.add_column("files", sa.Column("object", sa.String))
