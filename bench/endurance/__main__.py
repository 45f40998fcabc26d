"""Places call after call on a real server, and weighs it between them: `python -m bench.endurance`. Linux only."""

import argparse
import asyncio
import functools
import json
import signal
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import aiohttp
from aiortc import MediaStreamError
from ruamel.yaml import YAML

from bench import carrier, contestants, hardware, webrtc, websocket
from bench.endurance import server as counting
from bench.endurance.callers import HANG_UPS
from bench.errors import BenchError
from bench.line import Clip, Dial
from bench.process import Server, free_ports, serving
from bench.scripted_llm import Reply, ScriptedLLM
from bench.speech import load_clips
from bench.weighing import weigh

_WEIGHINGS, _SETTLE_S, _CLIPS, _LONGEST_CALL_S = 5, 3, 10, 60
_REPLY = Reply("Got it, that is on your order.")


async def _call(numbers: Iterator[int], dials: Sequence[tuple[str, Dial]], clips: Sequence[Clip]) -> None:
    """The counts of transports and of hang-ups have no common factor, so every pair comes up."""
    for number in numbers:
        (transport, dial), hang_up = dials[number % len(dials)], HANG_UPS[number % len(HANG_UPS)]
        try:
            async with asyncio.timeout(_LONGEST_CALL_S), dial(0) as line:
                await hang_up(line, clips[number % len(clips)])
        except (BenchError, OSError, ValueError, aiohttp.ClientError, MediaStreamError) as error:
            print(f"Warning: call {number} ({transport}, {hang_up.__name__}) failed: {error!r}", file=sys.stderr)


async def _report(server: Server, calls: int) -> None:
    server.process.send_signal(signal.SIGUSR1)
    await asyncio.sleep(0.5)
    weight, tasks = weigh(server.process.pid), int(server.log.with_name("tasks").read_text())
    print(f"| {calls} | {weight.megabytes:.0f} | {tasks} | {weight.threads} | {weight.descriptors} |", flush=True)


async def main(folder: Path, options: argparse.Namespace, clips: Sequence[Clip]) -> None:
    port, model_port = free_ports(2)
    app = YAML(typ="safe").load(options.app) | {"greeting": "Hello."}
    app["channels"] |= {"web": {}}
    (folder / "app.yaml").write_text(json.dumps(app))
    root = f"http://127.0.0.1:{port}"
    dials: list[tuple[str, Dial]] = [
        ("Twilio", functools.partial(carrier.dial, f"{root}/apps/bench/twilio/voice")),
        ("WebSocket", functools.partial(websocket.dial, f"{root}/apps/bench/ws")),
        ("WebRTC", functools.partial(webrtc.dial, f"{root}/apps/bench/webrtc")),
    ]
    command = [sys.executable, "-P", counting.__file__, "serve", f"--port={port}", f"--db={options.db}"]
    async with (
        ScriptedLLM(lambda _: _REPLY).serving(model_port),
        serving(command, contestants.environment(model_port), folder, f"{root}/readyz") as server,
    ):
        print("| Calls | MB | Tasks | Threads | Descriptors |\n| --- | --- | --- | --- | --- |")
        await _report(server, done := 0)
        for share in range(1, _WEIGHINGS + 1):
            numbers = iter(range(done, done := options.calls * share // _WEIGHINGS))
            await asyncio.gather(*(_call(numbers, dials, clips) for _ in range(options.at_once)))
            if server.process.returncode is not None:
                raise server.failure("the server exited")
            await asyncio.sleep(_SETTLE_S)
            await _report(server, done)
        if "Traceback" in server.log.read_text():
            raise server.failure("the server logged an exception")
    print(f"\nHardware: {hardware.describe()}.")


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench.endurance", description=__doc__)
    parser.add_argument("--calls", type=int, default=500, help="how many in all")
    parser.add_argument("--at-once", type=int, default=8, help="how many at a time")
    parser.add_argument("--app", type=Path, default=contestants.APP.with_name("remote.yaml"), help="the app to call")
    parser.add_argument("--speech", type=Path, help="a folder of callers' speech; by default it is synthesised")
    parser.add_argument("--db", default="sqlite:///bench.db", help="the database's URL")
    return parser.parse_args()


def _shortest_orders(speech: Path | None) -> list[Clip]:
    if not speech:
        from bench.callers.synthesis import speech_folder  # It loads onnxruntime, which recordings do not need.

        speech = speech_folder()
    return sorted(load_clips(speech, [])["orders"], key=lambda clip: clip.end_ms)[:_CLIPS]


if __name__ == "__main__":
    given = _options()
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        try:
            asyncio.run(main(Path(scratch), given, _shortest_orders(given.speech)))
        except BenchError as error:
            sys.exit(f"bench: {error}")
