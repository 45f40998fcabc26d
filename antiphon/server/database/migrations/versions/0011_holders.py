"""Which node is working on each session."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("sessions", sa.Column("holder", sa.BigInteger))
    held = sa.text("holder IS NOT NULL")
    op.create_index("sessions_by_holder", "sessions", ["holder"], postgresql_where=held, sqlite_where=held)
