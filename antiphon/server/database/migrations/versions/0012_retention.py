"""How long each app's conversations are kept."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("apps", sa.Column("keep_days", sa.Float))
