"""Users, their sign-ins, and API keys."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "users",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("company", sa.String, nullable=False),
        sa.Column("email", sa.String, nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("role", sa.String, nullable=False),
        sa.Column("owner", sa.Boolean, nullable=False),
        sa.Column("password_hash", sa.String),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("signed_in_at", sa.DateTime(timezone=True)),
    )
    op.create_index("users_by_email", "users", ["company", "email"], unique=True)
    op.create_table(
        "identities",
        sa.Column("user", sa.String, sa.ForeignKey("users.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("issuer", sa.String, primary_key=True),
        sa.Column("subject", sa.String, nullable=False),
    )
    for name in ("sign_ins", "sign_in_links"):
        op.create_table(
            name,
            sa.Column("token_hash", sa.String, primary_key=True),
            sa.Column("user", sa.String, sa.ForeignKey("users.id", ondelete="CASCADE"), nullable=name != "sign_ins"),
            sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        )
    op.create_table(
        "api_keys",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("company", sa.String, nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("token_hash", sa.String, nullable=False),
        sa.Column("ending", sa.String, nullable=False),
        sa.Column("scopes", sa.JSON, nullable=False),
        sa.Column("created_by", sa.String, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("used_at", sa.DateTime(timezone=True)),
    )
    op.create_index("api_keys_by_token", "api_keys", ["token_hash"], unique=True)
    op.create_index("api_keys_by_name", "api_keys", ["company", "name"], unique=True)
