"""What the API takes and answers."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, StrictBool, model_validator

from antiphon.agents.app.records import Webhook
from antiphon.agents.app.settings import REFERENCE
from antiphon.agents.events import CallOutcome
from antiphon.agents.session import MAX_MESSAGE_CHARACTERS
from antiphon.channels import wire
from antiphon.server.database.approvals import Status

Name = Annotated[str, Field(pattern=r"^[\w.-]+$")]
"""Of an app or a channel."""
PageSize = Annotated[int, Field(ge=1, le=200)]
RunStatus = Literal["queued", "running", "waiting", "done", "failed"]


class Given(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, use_attribute_docstrings=True)


class Answer(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, from_attributes=True)


class Identity(Given):
    """Tools and templates read its fields as `user`, and trust them."""

    model_config = ConfigDict(extra="allow")

    id: str | None = Field(default=None, min_length=1)


class NewSession(Given):
    user: Identity = Identity()
    vars: dict[str, Any] = {}


class NewMessage(Given):
    text: str = ""
    id: wire.Id | None = None
    """Your own. With the same one again, the first reply is given and nothing is done twice."""
    files: tuple[wire.Id, ...] = Field(default=(), max_length=wire.MAX_FILES_PER_MESSAGE)
    """The ids of uploaded files."""
    stream: bool = False
    """Whether to answer with server-sent events, as `Accept: text/event-stream` also does."""


class Decision(Given):
    call: wire.Id
    approve: StrictBool
    stream: bool = False


class NewMode(Given):
    mode: str


class NewCall(Given):
    model_config = ConfigDict(coerce_numbers_to_str=False)  # A number has lost its plus sign or its leading zero.

    to: str = Field(max_length=64)
    """It has to begin with one of the app's `phone.outbound.prefixes`."""
    vars: dict[str, Any] = {}
    channel: str | None = None
    """Needed only if more than one of the app's channels can dial."""


class NewRun(Given):
    input: JsonValue = None
    """The agents get it as their message, and templates as `trigger.input`."""
    callback: Webhook | None = None
    """Is sent the run whenever it waits for a person, and when it ends."""

    @model_validator(mode="after")
    def _has_no_variables(self) -> Self:
        if self.callback and REFERENCE.search(self.callback.url + self.callback.secret):
            raise ValueError("`${NAME}` is not read in a callback; send the value")
        return self


class ByOperator(Given):
    operator: str | None = Field(default=None, min_length=1, max_length=100, pattern=r"^[^\x00-\x1f]+$")
    """With the API key, the name of the person for whom your server acts: by default `api`."""


class Resumption(ByOperator):
    """Either `call` and `approve`, or `text`."""

    call: wire.Id | None = None
    approve: StrictBool | None = None
    text: str | None = None
    id: wire.Id | None = None
    """Your own, for `text`, so that a retry cannot answer the next question."""

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if (self.call is None, self.approve is None, self.text is None) not in (
            (False, False, True),
            (True, True, False),
        ):
            raise ValueError("give either `call` and `approve`, or `text`")
        return self


class Verdict(ByOperator):
    approve: StrictBool


class OperatorMessage(ByOperator):
    text: str = Field(max_length=MAX_MESSAGE_CHARACTERS, pattern=r"\S")
    id: wire.Id | None = None
    """Your own. With the same one again, nothing is sent twice."""


class Handback(ByOperator):
    note: str = Field(default="", max_length=2000)
    """For the agents. The user does not see it."""


class ApprovalSearch(Given):
    app: Name | None = None
    status: Status | Literal["closed"] = "pending"
    """`closed` is any but `pending`."""
    newest_first: bool = False
    limit: PageSize = 50
    cursor: str | None = Field(default=None, pattern="^[0-9]{1,17}-call_[0-9a-f]{32}$")
    """The `next` of the page before."""


class Listing(Given):
    app: Name | None = None
    limit: PageSize = 50
    cursor: str | None = Field(default=None, pattern="^[0-9]{1,17}-[0-9a-f]{32}$")
    """The `next` of the page before."""


class Search(Listing):
    channel: Name | None = None
    """`run` lists runs."""
    taken_over: bool | None = None
    """Whether a person has it, or has been asked for."""
    user: str | None = None
    """A user's id."""


class Since(Given):
    after: int = Field(default=0, ge=0)
    """Leave out the events up to this `seq`."""


class Naming(Given):
    name: str


class Reply(Answer):
    text: str
    """All that the agents said."""
    events: list[wire.StoredFrame]
    confirmations: list[wire.Confirmation]
    """Those that wait for a decision."""
    error: wire.Error | None
    """Why the reply failed. The message is stored all the same."""
    ended: bool


class Session(Answer):
    id: str
    app: str
    channel: str
    user: dict[str, Any]
    created_at: datetime
    outcome: str | None
    """Why it ended."""
    operator: str | None
    """Who has taken it over. Empty while an agent's request for a person waits."""


class Call(Answer):
    id: str
    """Its session's."""
    to: str
    status: Literal["dialling", "in_progress", "ended"]
    outcome: CallOutcome | None
    cause: str | None


class Recording(Answer):
    id: str
    began_at: datetime
    expires_at: datetime


class Opened(Reply, Session):
    token: str
    """With `id`, it lets a WebSocket client carry on. It cannot be read again."""


class Transcript(Session):
    trigger: dict[str, Any]
    vars: dict[str, Any]
    call: Call | None
    """If it is an outbound call's."""
    recordings: list[Recording]
    events: list[wire.StoredFrame]
    confirmations: list[wire.Confirmation]
    """Those that wait for a decision."""
    ended: bool


class Page(Answer):
    sessions: list[Session]
    next: str | None
    """The `cursor` for older ones, if there are any."""


class Mistake(Answer):
    path: list[str | int]
    """The keys and indexes that lead to it in an app's definition."""
    message: str


class Refusal(Answer):
    code: str
    message: str
    mistakes: list[Mistake] = Field(default=[], exclude_if=lambda mistakes: not mistakes)


class Submitted(Answer):
    id: str


class Run(Answer):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    id: str
    """Its session's."""
    app: str
    status: RunStatus
    output: JsonValue = None
    error: Refusal | None = None
    confirmation: wire.Confirmation | None = None
    """The first that waits for a decision."""
    question: str | None = None
    until: datetime | None = None
    """When its `wait` step ends."""
    held: str | None = None
    """The spending limit that has been reached, if it is running. It then takes no step that costs anything."""
    created_at: datetime
    ended_at: datetime | None = None


class Approval(Answer):
    call: str
    session: str
    app: str
    channel: str
    user: dict[str, Any]
    tool: str
    text: str
    arguments: dict[str, Any]
    status: Status
    asked_at: datetime
    expires_at: datetime
    operator: str | None
    decided_at: datetime | None


class SignedApproval(Approval):
    record: str | None
    """Once it is approved, a JWT that `jwks.json` verifies."""


class Approvals(Answer):
    approvals: list[Approval]
    next: str | None
    """The `cursor` for the next page, if there is one."""


class PublicKeys(Answer):
    keys: list[dict[str, str]]


class TakeoverNotice(Answer):
    session: str
    app: str
    user: dict[str, Any]
    operator: str | None
    reason: str
    text: str | None


class Decided(Answer):
    approved: bool
    by: Literal["user", "operator"]
    who: str | None
    via: str
    at: datetime


class Entry(Answer):
    """Fields that do not apply to its kind are null."""

    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    seq: int
    at: datetime
    kind: Literal["step", "tool", "message", "handoff", "takeover", "handback", "error", "end"]
    name: str | None = None
    """Of the step, the tool, the channel or the agent."""
    status: str | None = None
    input: JsonValue = None
    output: JsonValue = None
    error: str | None = None
    call: str | None = None
    by: str | None = None
    """The agent or step that made a call, or the operator of a takeover."""
    decision: Decided | None = None


class Audit(Answer):
    trigger: dict[str, Any]
    entries: list[Entry]


DocumentStatus = Literal["queued", "indexing", "ready", "failed"]


class NewDocument(Given):
    name: str = Field(max_length=255, pattern=r"^[^\x00-\x1f\x7f]+$")
    """Users see it as the source, and its ending gives the format."""
    wait: bool = False
    """Whether to answer only once it has been indexed."""


class DocumentSearch(Given):
    status: DocumentStatus | None = None
    limit: PageSize = 50
    cursor: str | None = None
    """The `next` of the page before."""


class Question(Given):
    query: str = Field(max_length=MAX_MESSAGE_CHARACTERS, pattern=r"\S")
    limit: int | None = Field(default=None, ge=1, le=50)
    """By default the knowledge base's `passages`."""


class Document(Answer):
    id: str
    name: str
    uploaded: bool
    """If not, it is one of the app's own files."""
    size: int
    status: DocumentStatus
    progress: float
    """From 0 to 1."""
    passages: int
    """How many can be found. Until a change has been indexed, they are the earlier ones."""
    error: str | None
    warning: str | None
    """What was left out of it."""
    updated_at: datetime


class Documents(Answer):
    documents: list[Document]
    next: str | None


class KnowledgeBase(Answer):
    name: str
    ready: int
    """This, `pending` and `failed` count documents."""
    pending: int
    failed: int
    passages: int
    error: str | None
    """Why indexing is held up. It is tried again."""


class KnowledgeBases(Answer):
    bases: list[KnowledgeBase]


class Passage(Answer):
    document: str
    place: str
    text: str
    score: float
    """Higher is better. Its scale may change between versions."""


class Passages(Answer):
    passages: list[Passage]
