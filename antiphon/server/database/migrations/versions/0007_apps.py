"""Companies, their apps with each version, and their variables."""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    companies = op.create_table(
        "companies",
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("title", sa.String, nullable=False),
        sa.Column("subdomain", sa.String),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_index("companies_by_subdomain", "companies", ["subdomain"], unique=True)
    op.bulk_insert(companies, [{"name": "default", "title": "Antiphon", "created_at": datetime.now(UTC)}])
    op.create_table(
        "apps",
        sa.Column("company", sa.String, primary_key=True),
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("synced", sa.JSON(none_as_null=True)),
        sa.Column("conflicts", sa.JSON, nullable=False),
        sa.Column("layout", sa.JSON, nullable=False),
    )
    op.create_table(
        "revisions",
        sa.Column("company", sa.String, primary_key=True),
        sa.Column("app", sa.String, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("definition", sa.JSON, nullable=False),
        sa.Column("author", sa.String),
        sa.Column("note", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "variables",
        sa.Column("company", sa.String, primary_key=True),
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("value", sa.Text, nullable=False),
        sa.Column("secret", sa.Boolean, nullable=False),
        sa.Column("updated_at", sa.DateTime(timezone=True), nullable=False),
    )
