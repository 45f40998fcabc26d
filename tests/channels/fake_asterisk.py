"""Asterisk, from its source: it runs the dialplans of docs/asterisk.md, and is as strict as `AudioSocket()` is."""

import asyncio
import contextlib
import re
import struct
import uuid
from collections import defaultdict
from pathlib import Path

import aiohttp

from tests.channels.handset import FRAME_BYTES, FRAME_S, Handset
from tests.ports import free_port

SECRET = "0123456789abcdef"
SHORT, FULL = re.findall(r"```ini\n(.*?)```", (Path(__file__).parents[2] / "docs/asterisk.md").read_text(), re.S)


class _HungUpError(Exception):
    pass


def frame(kind, payload=b""):
    return struct.pack("!BH", kind, len(payload)) + payload


def _parsed(text):
    """The globals, and for each context and extension its steps: a label, an application and its arguments."""
    variables, contexts = {}, defaultdict(dict)
    for line in filter(None, text.splitlines()):
        if heading := re.fullmatch(r"\[(.+)\]", line):
            context = heading[1]
        elif context == "globals":
            variables.update([line.split("=")])
        else:
            extension, *step = re.fullmatch(
                r"(?:exten => (.+?),1| same => n)(?:\((\w+)\))?,(\w+)\((.*)\)", line
            ).groups()
            if extension:
                steps = contexts[context][extension] = []
            steps.append(step)
    return variables, contexts


class FakeAsterisk:
    def __init__(self):
        self.port, self.root = free_port(), None
        self.dialplan, self.secret = FULL, SECRET
        self.old = False
        """Before 20.14, when `AudioSocket()` never returned to the dialplan."""
        self.gate = asyncio.Event()
        """Clear it to hold calls just before their connection."""
        self.gate.set()
        self.calls, self.replies = [], []

    async def __aenter__(self):
        self.http = aiohttp.ClientSession(connector=aiohttp.TCPConnector(force_close=True))
        return self

    async def __aexit__(self, *_):
        for call in self.calls:
            call.hang_up()
        results = await asyncio.gather(*(call.task for call in self.calls), return_exceptions=True)
        await self.http.close()
        assert not [each for each in results if isinstance(each, Exception)]

    def ring(self, caller="+15550100", app="shop"):
        text = self.dialplan.replace("the-same-secret", self.secret).replace(":9092", f":{self.port}")
        variables, contexts = _parsed(text.replace("http://127.0.0.1:8080/apps/shop", f"{self.root}/apps/{app}"))
        variables |= {"CALLERID(num)": caller, "EXTEN": "+15550199", "UNIQUEID": f"1700000000.{len(self.calls)}"}
        self.calls.append(call := Channel(self, contexts, variables))
        call.task = asyncio.create_task(call.live())
        return call


class Channel(Handset):
    def __init__(self, pbx, contexts, variables):
        super().__init__()
        self._pbx, self._contexts, self._variables = pbx, contexts, variables
        self.answered, self.frames = False, 0

    async def live(self):
        extensions = self._contexts["shop"]
        try:
            with contextlib.suppress(_HungUpError):
                await self._run(next(iter(extensions.values())), self._variables)
        finally:
            await self._run(extensions.get("h", []), self._variables)

    async def _run(self, steps, variables):
        at = 0
        while at < len(steps):
            _, name, arguments = steps[at]
            label = await self._apply(name, await self._expand(arguments, variables), variables)
            at = [each[0] for each in steps].index(label) if label else at + 1

    async def _expand(self, text, variables):
        """From the inside out. What was put in is not read again."""
        levels = [""]
        for token in re.split(r"(\$\{|\})", text):
            if token == "${":
                levels.append("")
            else:
                value = await self._value(levels.pop(), variables) if token == "}" else token
                levels[-1] += value
        return levels[0]

    async def _value(self, name, variables):
        if call := re.fullmatch(r"FILTER\((.*?),(.*)\)", name, re.S):
            return "".join(re.findall(f"[{call[1]}]", call[2].split(",")[0]))
        if call := re.fullmatch(r"CURL\(([^,]*),([^,]*)\)", name):
            with contextlib.suppress(aiohttp.ClientConnectionError):
                kind = {"Content-Type": "application/x-www-form-urlencoded"}
                async with self._pbx.http.post(call[1], data=call[2], headers=kind) as response:
                    self._pbx.replies.append(reply := await response.text())
                assert re.fullmatch(r"talk,[0-9a-f-]{36}|dial,[+*#0-9]+,[0-9]+|busy|end", reply)
                return reply
            return ""
        assert re.fullmatch(r"\w+|CALLERID\(num\)", name), name
        return variables.get(f"_{name}", variables.get(name, ""))

    async def _apply(self, name, data, variables):
        match name:
            case "Set":
                target, _, value = data.partition("=")
                if names := re.fullmatch(r"ARRAY\((.*)\)", target):
                    variables.update(zip(names[1].split(","), [*value.split(","), "", ""], strict=False))
                else:
                    variables[target] = value
            case "GotoIf" | "ExecIf":
                left, sign, right, then = re.fullmatch(r'\$\["(\w*)" (!?=) "(\w*)"\]\?(.+)', data).groups()
                if (left == right) == (sign == "="):
                    return then if name == "GotoIf" else await self._apply(*then[:-1].split("("), variables)
            case "Goto":
                return data
            case "Gosub":
                context, argument = re.fullmatch(r"([\w-]+),s,1\((\w+)\)", data).groups()
                await self._run(self._contexts[context]["s"], variables | {"ARG1": argument})
            case "Answer":
                self.answered = True
            case "Busy" | "Hangup":
                self.story += ["busy"] * (name == "Busy")
                raise _HungUpError
            case "Dial":
                await self._dial(data, variables)
            case "AudioSocket":
                await self._audio_socket(*data.split(","))
            case _:
                assert name in ("NoOp", "Return")
        return None

    async def _dial(self, data, variables):
        number, context, argument = re.fullmatch(r"Local/(.+)@from-internal/n,\d+,U\((.+)\^(\w+)\)", data).groups()
        self.story.append(f"dial {number}")
        variables["DIALSTATUS"] = "CANCEL"
        variables["DIALSTATUS"] = (await self.destination.get()).upper().replace("-", "")
        if variables["DIALSTATUS"] == "ANSWER":
            inherited = {name: value for name, value in variables.items() if re.match("_|ANTIPHON_", name)}
            await self._run(self._contexts[context]["s"], inherited | {"ARG1": argument})
            self.story.append("bridged")
            await self.destination.get()
            raise _HungUpError

    async def _audio_socket(self, name, place):
        assert self.answered
        self.story.append("connecting")
        await self._pbx.gate.wait()
        reader, writer = await asyncio.open_connection(*place.split(":"))
        writer.write(frame(0x01, uuid.UUID(name).bytes))
        self.story[-1] = "stream"
        speaking = asyncio.create_task(self._speak(writer))
        try:
            await self._listen(reader)
        except (ConnectionError, asyncio.IncompleteReadError):
            raise _HungUpError from None  # A close can fail a write first, so only the frame is sure to go on.
        finally:
            speaking.cancel()
            writer.close()
        if self._pbx.old:
            raise _HungUpError

    async def _speak(self, writer):
        while not writer.is_closing():
            writer.write(frame(0x10, self.spoken_frame()))
            while self.keys:
                writer.write(frame(0x03, self.keys.pop(0).encode()))
            await asyncio.sleep(FRAME_S)

    async def _listen(self, reader):
        """A busy machine makes frames late, but never early."""
        loop, frames = asyncio.get_running_loop(), 0
        began = loop.time()
        while (header := await reader.readexactly(3)) != frame(0x00):
            assert header == struct.pack("!BH", 0x10, FRAME_BYTES)
            self.hear(await reader.readexactly(FRAME_BYTES))
            self.frames = frames = frames + 1
            assert frames <= (loop.time() - began) / FRAME_S + 2, "the audio comes faster than it can be played"
