"""The child's side of a speech worker, and the messages between the two."""

import ctypes
import json
import os
import struct
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import BinaryIO

from antiphon.agents.child import claim_stdout
from antiphon.agents.cores import cores
from antiphon.agents.models.protocol import Json

Message = tuple[Json, bytes]
SIZES = struct.Struct("<II")
"""Those of a message's fields and payload, which follow."""


@dataclass(frozen=True)
class Job:
    fields: Json
    payload: bytes
    alone: bool
    """Whether it may take several cores. That is quicker by a third when they are free, and far slower when not."""
    called_off: threading.Event = field(default_factory=threading.Event)


Handler = Callable[[Job], Message]


def threads_alone() -> int:
    """These small models gain nothing from more than four."""
    return min(cores(), 4)


def lanes() -> int:
    """How many jobs of one model run at once. Whisper and Piper get half of the cores each."""
    return max(min(cores() // 2, 4), 1)


def release_memory() -> None:
    """For after loading or a rare large job, since glibc would hold on to the hundreds of megabytes they free."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def pack(message: Message) -> bytes:
    fields, payload = json.dumps(message[0]).encode(), message[1]
    return SIZES.pack(len(fields), len(payload)) + fields + payload


def serve(load: Callable[[], tuple[Json, Handler]]) -> None:
    """`load` returns facts about the model, and what does its jobs, which is called from several threads."""
    orders, answers = sys.stdin.buffer, os.fdopen(claim_stdout(), "wb")
    try:
        facts, do = load()
    except Exception as error:
        _send(answers, ({"error": f"{type(error).__name__}: {error}"}, b""))
        return
    release_memory()
    _send(answers, ({"answer": facts}, b""))
    running: dict[int, Job] = {}

    def work(number: int) -> None:
        try:
            answer, payload = do(running[number])
            _send(answers, ({"number": number, "answer": answer}, payload))
        except Exception as error:
            traceback.print_exc()
            _send(answers, ({"number": number, "error": type(error).__name__}, b""))
        del running[number]

    with ThreadPoolExecutor(lanes()) as threads:
        while header := orders.read(SIZES.size):
            fields, payload = [orders.read(size) for size in SIZES.unpack(header)]
            match json.loads(fields):
                case {"call_off": number} if job := running.get(number):
                    job.called_off.set()
                case {"number": number, "job": fields, "alone": alone}:
                    running[number] = Job(fields, payload, alone)
                    threads.submit(work, number)


def _send(answers: BinaryIO, message: Message) -> None:
    answers.write(pack(message))  # A buffered file takes one thread's write at a time.
    answers.flush()
