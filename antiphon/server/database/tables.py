"""The tables as they are today. A test checks that the migrations arrive at the same."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    DateTime,
    ForeignKeyConstraint,
    Index,
    Integer,
    MetaData,
    String,
    Table,
    func,
)

metadata = MetaData()

app_versions = Table(
    "app_versions",
    metadata,
    Column("company", String, primary_key=True),
    Column("version", String, primary_key=True),
    Column("name", String, nullable=False),
    Column("definition", JSON, nullable=False),
    Column("created_at", DateTime(timezone=True), nullable=False, server_default=func.current_timestamp()),
)

sessions = Table(
    "sessions",
    metadata,
    Column("id", String, primary_key=True),
    Column("company", String, nullable=False),
    Column("app", String, nullable=False),
    Column("app_version", String, nullable=False),
    Column("channel", String, nullable=False),
    Column("token_hash", String, nullable=False),
    Column("user", JSON, nullable=False),
    Column("created_at", DateTime(timezone=True), nullable=False, server_default=func.current_timestamp()),
    ForeignKeyConstraint(
        ["company", "app_version"], ["app_versions.company", "app_versions.version"], name="sessions_app_version"
    ),
)

# JSON, not JSONB: the latter cannot hold U+0000, which a user may send.
events = Table(
    "events",
    metadata,
    Column("company", String, primary_key=True),
    Column("session", String, primary_key=True),
    Column("seq", Integer, primary_key=True, autoincrement=False),
    Column("version", Integer, nullable=False),
    Column("type", String, nullable=False),
    Column("data", JSON, nullable=False),
    ForeignKeyConstraint(["session"], ["sessions.id"], name="events_session", ondelete="CASCADE"),
)

usage = Table(
    "usage",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("company", String, nullable=False),
    Column("session", String, nullable=False),
    Column("model", String, nullable=False),
    Column("input_tokens", Integer, nullable=False),
    Column("output_tokens", Integer, nullable=False),
    Column("created_at", DateTime(timezone=True), nullable=False, server_default=func.current_timestamp()),
    Index("usage_by_session", "company", "session"),
)
