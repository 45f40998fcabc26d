"""The tables as they are today. A test checks that the migrations arrive at the same."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    false,
    func,
    text,
)

metadata = MetaData()
_HELD = text("holder IS NOT NULL")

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
    # A digest of `user.id`, which may be too long for an index or hold U+0000.
    Column("user_key", String),
    # These three follow the log, so that sessions can be found without reading it.
    Column("outcome", String),
    Column("active_at", DateTime(timezone=True)),
    Column("operator", String),  # Empty while a takeover waits for one.
    Column("callback", JSON),
    Column("holder", BigInteger),  # The node that is working on it.
    ForeignKeyConstraint(
        ["company", "app_version"], ["app_versions.company", "app_versions.version"], name="sessions_app_version"
    ),
    Index("sessions_by_time", "company", "created_at", "id"),
    Index("sessions_by_app", "company", "app", "created_at", "id"),
    Index("sessions_by_user", "company", "user_key", "created_at", "id"),
    Index("sessions_by_activity", "company", "app", "outcome", "active_at"),
    Index("sessions_by_operator", "operator"),
    Index("sessions_by_holder", "holder", postgresql_where=_HELD, sqlite_where=_HELD),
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
    # The cascade does not know the company, and would otherwise read every event.
    Index("events_by_session", "session"),
)

files = Table(
    "files",
    metadata,
    Column("company", String, primary_key=True),
    Column("id", String, primary_key=True),
    Column("session", String, nullable=False),
    Column("about", JSON, nullable=False),
    Column("content", LargeBinary, nullable=False),
    Column("object", String),  # Its key in the storage, if its content is there instead.
    ForeignKeyConstraint(["session"], ["sessions.id"], name="files_session", ondelete="CASCADE"),
    Index("files_by_session", "session"),
)

# What the storage holds. A row has to outlive its session and its company, until its object has been deleted.
objects = Table(
    "objects",
    metadata,
    Column("key", String, primary_key=True),
    Column("session", String),
    Column("expires_at", DateTime(timezone=True)),
    Column("putting_until", DateTime(timezone=True)),
    ForeignKeyConstraint(["session"], ["sessions.id"], name="objects_session", ondelete="SET NULL"),
    Index("objects_by_session", "session"),
    Index("objects_by_expiry", "expires_at"),
)

# Operators' confirmations. `seq` and `decision` are the events that asked and decided.
approvals = Table(
    "approvals",
    metadata,
    Column("company", String, primary_key=True),
    Column("call", String, primary_key=True),
    Column("session", String, nullable=False),
    Column("seq", Integer, nullable=False),
    Column("status", String, nullable=False),
    Column("asked_at", DateTime(timezone=True), nullable=False),
    Column("expires_at", DateTime(timezone=True), nullable=False),
    Column("decision", Integer),
    ForeignKeyConstraint(["session"], ["sessions.id"], name="approvals_session", ondelete="CASCADE"),
    Index("approvals_by_session", "session"),
    Index("approvals_by_status", "company", "status", "asked_at", "call"),
    Index("approvals_by_time", "company", "asked_at", "call"),
)

# The value is JSON as text, which both databases can compare.
saved = Table(
    "saved",
    metadata,
    Column("company", String, primary_key=True),
    Column("app", String, primary_key=True),
    Column("key", String, primary_key=True),
    Column("value", Text, nullable=False),
)

# Which session got each `send` step's message, so that no other gets it after a crash.
approaches = Table(
    "approaches",
    metadata,
    Column("company", String, primary_key=True),
    Column("id", String, primary_key=True),
    Column("session", String, nullable=False),
    ForeignKeyConstraint(["session"], ["sessions.id"], name="approaches_session", ondelete="CASCADE"),
    Index("approaches_by_session", "session"),
)

# A thread is a digest of an app, a messenger and a chat in it.
chats = Table(
    "chats",
    metadata,
    Column("company", String, primary_key=True),
    Column("thread", String, primary_key=True),
    Column("session", String, nullable=False),
    Column("alias", String),  # The thread of another address that the same person has.
    Column("heard_at", DateTime(timezone=True)),
    Column("knocked_at", DateTime(timezone=True)),
    ForeignKeyConstraint(["session"], ["sessions.id"], name="chats_session", ondelete="CASCADE"),
    Index("chats_by_session", "session"),
    Index("chats_by_alias", "company", "alias"),
)

# What messengers have delivered. Once it is taken its body goes, and its key stays for as long as it may come again.
inbox = Table(
    "inbox",
    metadata,
    Column("number", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("company", String, nullable=False),
    Column("key", String, nullable=False),
    Column("thread", String),
    Column("body", Text),
    Column("at", DateTime(timezone=True), nullable=False),
    Index("inbox_by_key", "company", "key", unique=True),
    Index("inbox_by_thread", "thread", "number"),
    Index("inbox_by_time", "at"),
)

# The messages that an event has become. A row is written just before its message leaves, as `unknown`.
outbox = Table(
    "outbox",
    metadata,
    Column("company", String, primary_key=True),
    Column("session", String, primary_key=True),
    Column("seq", Integer, primary_key=True, autoincrement=False),
    Column("thread", String, primary_key=True),
    Column("part", Integer, primary_key=True, autoincrement=False),
    Column("status", String, nullable=False),
    Column("remote", String),  # The platform's id for it.
    Column("cause", Text, nullable=False),
    Column("at", DateTime(timezone=True), nullable=False),
    ForeignKeyConstraint(["session"], ["sessions.id"], name="outbox_session", ondelete="CASCADE"),
    Index("outbox_by_session", "session"),
    Index("outbox_by_thread", "thread", "status"),
    Index("outbox_by_remote", "remote"),
)

signing_keys = Table(
    "signing_keys",
    metadata,
    Column("company", String, primary_key=True),
    Column("private_key", LargeBinary, nullable=False),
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
    Column("key", String),
    Column("app", String, nullable=False, server_default=""),
    Column("kind", String, nullable=False, server_default="model"),
    Column("name", String, nullable=False, server_default=""),  # The provider's for a model, whose app's is `model`.
    Column("milliseconds", BigInteger, nullable=False, server_default="0"),
    Column("estimated", Boolean, nullable=False, server_default=false()),
    Column("cost", String),  # A decimal, or null if it had no price.
    *(Column(name, String) for name in ("currency", "agent", "purpose", "status")),
    *(Column(name, Integer) for name in ("seq", "first_token_ms")),
    Index("usage_by_session", "company", "session"),
    Index("usage_by_key", "company", "key", unique=True),
)

# A document's passages belong to an edition: one content, read and embedded in one way. They are written under `wanted`
# a few at a time, so that no conversation's write waits for long, and are searched once that has become `edition`.
documents = Table(
    "documents",
    metadata,
    Column("company", String, primary_key=True),
    Column("id", String, primary_key=True),
    Column("app", String, nullable=False),
    Column("base", String, nullable=False),
    Column("name", String, nullable=False),
    Column("uploaded", Boolean, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("digest", String, nullable=False),
    Column("wanted", String),
    Column("edition", String),
    Column("recipe", String),
    Column("passages", Integer, nullable=False),
    Column("error", Text),
    Column("warning", Text),
    # Random at each change. Their sum tells a node that another has changed the base.
    Column("stamp", Integer, nullable=False),
    Column("updated_at", DateTime(timezone=True), nullable=False),
    Index("documents_by_base", "company", "app", "base", "stamp"),
)

uploads = Table(
    "uploads",
    metadata,
    Column("company", String, primary_key=True),
    Column("document", String, primary_key=True),
    Column("content", LargeBinary, nullable=False),
    ForeignKeyConstraint(
        ["company", "document"], ["documents.company", "documents.id"], name="uploads_document", ondelete="CASCADE"
    ),
)

passages = Table(
    "passages",
    metadata,
    Column("company", String, primary_key=True),
    Column("edition", String, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("place", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("terms", LargeBinary, nullable=False),
    Column("vector", LargeBinary, nullable=False),
    # Of the model and the text that gave the vector, which can then be used again.
    Column("digest", String, nullable=False),
)

# These two are for several nodes, and hold only calls in progress.
lines = Table(
    "lines",
    metadata,
    Column("company", String, primary_key=True),
    Column("app", String, primary_key=True),
    Column("call", String, primary_key=True),
    Column("node", BigInteger, nullable=False),
    Column("address", String),
    Column("ticket", String),  # This and `offer` are there until a node has taken it.
    Column("offer", JSON(none_as_null=True)),
    Column("created_at", DateTime(timezone=True), nullable=False),
)

presence = Table(
    "presence",
    metadata,
    Column("session", String, primary_key=True),
    Column("node", BigInteger, primary_key=True, autoincrement=False),
)
