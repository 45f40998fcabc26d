"""A conversation's place in its app's flow."""

from pydantic import JsonValue

from antiphon.agents.app.definition import App
from antiphon.agents.events import HandedOff, StepFinished, UserSaid


class Place:
    def __init__(self, app: App) -> None:
        self._app = app
        self.step: str | None = app.first_step
        """None once the flow has run out."""
        self._last_agent = app.first_agent
        self.entered = 0
        """The event with which that step began on its present message."""
        self.outputs: dict[str, JsonValue] = {}
        self.previous: StepFinished | None = None
        self.message: UserSaid | None = None
        """The user's last, leaving out answers to questions."""
        self.rounds = 0
        """The step's rounds of tool calls since a person last spoke or decided."""
        # Each of these is counted from that message.
        self.finished: list[str] = []
        self.handed_to: set[str] = set()
        self._passed_on: set[str] = set()
        self._unread = self._answered = self._replied = False

    @property
    def agent(self) -> str:
        """The one that has the conversation, or else the last that had it."""
        return self.step if self.step and self.step in self._app.agents else self._last_agent

    @property
    def needs_user(self) -> bool:
        if self.step is None:
            return True
        agent = self._app.agents.get(self.step)
        if not agent or not agent.reads_message:
            return False
        if self.previous and self.previous.seq == self.entered:  # The flow has come round to it.
            told = self._replied or any(step in self._app.steps for step in self.finished)
            turns = self.finished.count(self.step) + (self.step in self._passed_on)
            if turns >= (1 if told else 2):
                return True
        # The `say` step before a dialogue is its opening line, unless the user is still owed an answer.
        opened = agent.dialogue and self._answered and self.finished[-1:] and self.finished[-1] in self._app.steps
        return self.step not in self.handed_to and (not self.message or bool(opened))

    def take(self, message: UserSaid) -> None:
        self.message, self._unread, self._answered = message, self.step is not None, False
        self.finished, self.handed_to, self._passed_on, self._replied = [], set(), set(), False
        self._enter(self.step or self._app.first_step, message.seq)

    def acted(self, *, replied: bool) -> None:
        self._answered |= replied
        self._replied |= replied
        if (agent := self._app.agents.get(self.step or "")) and agent.reads_message:
            self._unread = False

    def hand_to(self, handoff: HandedOff) -> None:
        self.handed_to.add(handoff.agent)
        self._passed_on.add(self.step or "")
        self._replied = False  # "Let me pass you on" is no answer.
        self.step, self.entered = handoff.agent, handoff.seq

    def finish(self, event: StepFinished) -> None:
        agent = self._app.agents.get(event.step)
        self.acted(replied=False)
        self._answered |= bool(agent and agent.dialogue)
        self.outputs[event.step], self.previous = event.output, event
        self.finished.append(event.step)
        self._enter(event.next, event.seq)
        if event.next is None and self._unread and self.message:  # It came when no step was left that reads it.
            self.take(self.message)
            self.entered = event.seq

    def _enter(self, step: str | None, seq: int) -> None:
        self._last_agent = self.agent
        self.step, self.entered, self.rounds = step, seq, 0
