"""What a client has been told of a session, so that after a reconnection it passes on just what is new."""

from antiphon.channels import wire

Receipt = str | tuple[str, bool]
"""A message's id, or a confirmation's call and its decision."""


class Record:
    def __init__(self) -> None:
        self.history: list[wire.StoredFrame] = []
        self.receipts: dict[Receipt, wire.User | wire.Decided] = {}
        self.last_seq = 0
        self.idle = False
        self.takeover: wire.Takeover | None = None
        self._reply: wire.Delta | None = None
        self._repeat_due = False

    def since(self, after: int) -> list[wire.ServerFrame]:
        stored = [frame for frame in self.history if (frame.seq or 0) > after]
        return [*stored, *([self._reply] if self._reply else []), *([wire.Idle()] if self.idle else [])]

    def add(self, frame: wire.ServerFrame) -> list[wire.ServerFrame]:
        match frame:
            case wire.Ready():
                self.idle, self._repeat_due = False, True
                return []
            case wire.Idle():
                self.idle, self._reply = True, None
            case wire.Delta():
                whole = frame.text if self._repeat_due else self._given(frame.reply) + frame.text
                self.idle = self._repeat_due = False
                return self._grow(frame.reply, whole)
            case wire.Ended():
                return self._store(frame)
            case _ if isinstance(frame, wire.Mirror) and frame.seq:
                return self._store(frame) if frame.seq > self.last_seq else []
        return [frame]

    def _store(self, frame: wire.StoredFrame) -> list[wire.ServerFrame]:
        self.history.append(frame)
        self.last_seq = frame.seq or 0
        missed = []
        if isinstance(frame, wire.User | wire.Decided):
            self.receipts[frame.id if isinstance(frame, wire.User) else (frame.call, frame.approved)] = frame
            self.idle = False
        elif isinstance(frame, wire.Takeover | wire.Handback):
            self.takeover = frame if isinstance(frame, wire.Takeover) else None
        elif isinstance(frame, wire.Agent):
            # A replay has no deltas, and someone who reads only those would lack the reply's end.
            missed, self._reply = self._grow(frame.reply, frame.text), None
        return [*missed, frame]

    def _given(self, reply: str) -> str:
        return self._reply.text if self._reply and self._reply.reply == reply else ""

    def _grow(self, reply: str, whole: str) -> list[wire.ServerFrame]:
        given = self._given(reply)
        if whole == given or not whole.startswith(given):
            return []
        self._reply = wire.Delta(reply=reply, text=whole)
        return [wire.Delta(reply=reply, text=whole[len(given) :])]
