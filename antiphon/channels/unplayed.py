"""The agent's audio that has yet to go out, for a line whose far end has no queue and echoes no marks."""

from collections import deque
from collections.abc import Iterator


class Unplayed:
    def __init__(self) -> None:
        self._pcm = bytearray()
        self._added_bytes = 0
        self._marks: deque[tuple[int, str]] = deque()

    def __bool__(self) -> bool:
        return bool(self._pcm)

    def add(self, pcm: bytes) -> None:
        self._pcm += pcm
        self._added_bytes += len(pcm)

    def mark(self, name: str) -> None:
        self._marks.append((self._added_bytes, name))

    def clear(self) -> None:
        self._pcm.clear()
        self._marks.clear()

    def take(self, size: int) -> bytes:
        """Filled out with silence."""
        frame = bytes(self._pcm[:size])
        del self._pcm[:size]
        return frame.ljust(size, b"\0")

    def passed(self) -> Iterator[str]:
        """The marks whose audio has all been taken, each once."""
        while self._marks and self._marks[0][0] <= self._added_bytes - len(self._pcm):
            yield self._marks.popleft()[1]
