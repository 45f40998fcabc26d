"""Limits on size, depth and count."""

import asyncio
import base64
import contextlib
import email.message
import io
import json
import wave
from collections.abc import Callable
from typing import Any

import jwt
from PIL import Image

from antiphon import App, ToolCall
from antiphon.agents.app.file import values_in
from antiphon.agents.files.content import UNKNOWN
from antiphon.agents.knowledge.reading import Reader
from antiphon.channels.messengers import voice_notes
from antiphon.server.background.mail.letter import read_letter
from antiphon.server.catalogue.answers import read_answer
from antiphon.server.catalogue.definition import Constant
from antiphon.server.config import ServerConfig
from antiphon.server.monitoring.metrics import Metrics
from antiphon.server.vault import Vault
from antiphon.testing import ScriptedLine, ScriptedRecogniser
from antiphon.voice.keypad import Keypad
from bench.fuzzing.edge import Limit
from bench.fuzzing.site import CONSOLE, SECRET, RefusedError, Site, until

_HEAD = "name: a\nsteps: {a: {end: true}}\n"
_VALUES_IN_HEAD = 7  # With `vars` and its one entry.
_END = {"a": {"end": True}}


def _app_file(text: str) -> None:
    values_in(App, "app.yaml", text.encode())


def _sub_agents(_: Site, depth: int) -> None:
    agents = {f"a{at}": {"goal": "Help", "tools": [f"a{at + 1}"] * (at < depth)} for at in range(depth + 1)}
    _app_file(json.dumps({"name": "a", "agents": agents}))


async def _say(site: Site, **body: Any) -> None:
    """A refusal leaves no trace in the session, which goes on."""
    session = await site.open()
    if "files" in body:
        uploads = (site.api("POST", f"{session}/files?name={name}.txt", data=b"a") for name in body["files"])
        body["files"] = [(await each)["id"] for each in uploads]
    try:
        await site.api("POST", f"{session}/messages", json=body)
    except RefusedError:
        assert not (await site.api("GET", session))["events"]
        assert (await site.api("POST", f"{session}/messages", json={"text": "Hello"}))["text"] == "Done."
        raise


async def _upload(site: Site, *contents: bytes) -> Any:
    session = await site.open()
    return [await site.api("POST", f"{session}/files?name={at}", data=each) for at, each in enumerate(contents)][-1]


def _pixels(kind: str) -> Callable[[Site, int], Any]:
    async def upload(site: Site, thousands: int) -> None:
        Image.new("L", (1000, thousands)).save(file := io.BytesIO(), kind)
        if (await _upload(site, file.getvalue()))["type"] == UNKNOWN:
            raise RefusedError("It is kept, but not as a picture.")

    return upload


async def _frame(site: Site, frame: str) -> None:
    async with site.socket() as socket:
        # The server answers and closes without waiting for the rest.
        _, answer = await asyncio.gather(socket.send_str(frame), until(socket, "pong"), return_exceptions=True)
    if answer:
        raise answer


async def _user_token(site: Site, size: int) -> None:
    # Base64 has no length of 4k + 1, so two parts grow.
    tokens = (
        jwt.encode({"sub": "1", "exp": 2**32, "a": "a" * claim}, SECRET, headers={"kid": "a" * header})
        for claim in range(size * 3 // 4 - 130, size)
        for header in range(1, 4)
    )
    async with site.socket(user_token=next(each for each in tokens if len(each) == size)):
        pass


async def _variables(site: Site, count: int) -> None:
    have = len((await site.api("GET", "variables"))["variables"])
    for _ in range(count - have):
        await site.api("PUT", f"variables/{site.new_name()}", json={"value": "a", "secret": False})


async def _apps(site: Site, count: int) -> None:
    names = []
    try:
        for _ in range(count - len((await site.api("GET", "apps"))["apps"])):
            names.append(await site.publish(steps=_END))
    finally:
        for name in names:
            await site.api("DELETE", f"apps/{name}")


async def _password(site: Site, size: int) -> None:
    body = {"token": await site.invite(), "password": ("abcdefg" * 40)[:size]}
    await site.api("POST", "sign-in/link", json=body, headers=CONSOLE)


async def _drafts(site: Site, count: int) -> None:
    names = [await site.publish(steps=_END) for _ in range(count)]
    for name in names:
        await site.api("POST", f"apps/{name}/draft", json={"definition": {"name": name, "steps": _END}})
    await site.api("GET", f"/apps/{names[0]}.draft/about")


async def _calls_at_once(site: Site, count: int) -> None:
    calls = [ToolCall(id=str(at), name="length", arguments=json.dumps({"text": str(at)})) for at in range(count)]
    await site.make_calls(*calls)


def _secret(part: Callable[[str], Any]) -> Callable[[Site, int], None]:
    return lambda _, size: _app_file(json.dumps({"name": "a", "steps": _END} | part("a" * size)))


async def _keys(_: Site, count: int) -> None:
    entered: list[str] = []
    with contextlib.closing(Keypad(2, entered.append)) as keypad:
        for key in "5" * count + "#":
            keypad.press(key, deciding=False)
    if len(entered[0]) < count:
        raise RefusedError(f"The first {len(entered[0])} are a message.")


def _series(_: Site, count: int) -> None:
    metrics = Metrics()
    for at in range(count):
        metrics.stage(str(at))
    if b'"other"' in metrics.exposition([]):
        raise RefusedError("The last is counted as `other`.")


def _answer(_: Site, size: int) -> None:
    try:
        read_answer(Constant.model_validate({"question": {"en": "?", "ru": "?"}}), "a" * size, "en")
    except ValueError as error:
        raise RefusedError(error) from None


async def _template(site: Site, expression: str) -> None:
    await site.take_steps(a={"set": {"a": f"{{{{ {expression} }}}}"}})


async def _steps_in_a_row(site: Site, count: int) -> None:
    steps = {f"s{at}": {"set": {"a": at}, "next": f"s{at + 1}" if at < count - 1 else None} for at in range(count)}
    await site.take_steps(**steps)


async def _chart(site: Site, kind: str = "bar", labels: int = 1, series: int = 1, value: int = 1, **more: str) -> None:
    table = {"labels": ["a"] * labels, "series": [{"name": "a", "values": [value] * labels}] * series}
    await site.call("show_chart", **{"kind": kind, "title": "a", **table, **more})  # type: ignore[arg-type]


async def _edit(site: Site, size: int = 1, changes: int = 1) -> None:
    await site.call("edit_file", file=b"a" * size, name="a.txt", changes=[{"old": "", "new": "b"}] * changes)


def _counting(rows: int, columns: str = "i") -> str:
    return f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows}) SELECT {columns} FROM n"


async def _noted(result: Any, sign: str) -> None:
    """For a limit past which the rest is left out, with a note."""
    if sign in (text := await result):
        raise RefusedError(text[-200:])


async def _excerpt(site: Site, size: int) -> str:
    session = await site.open()
    file = await site.api("POST", f"{session}/files?name=a.txt", data=b"a" * size)
    await site.api("POST", f"{session}/messages", json={"files": [file["id"]]})
    return json.dumps(site.last_request.messages[-1], ensure_ascii=False)


async def _document(name: str, content: bytes) -> None:
    async with Reader() as reader:
        await reader.passages(name, content, "en")


async def _letter(characters: int = 1, attachments: int = 0) -> str:
    (message := email.message.EmailMessage()).set_content("a" * characters)
    for _ in range(attachments):
        message.add_attachment(b"a", "application", "octet-stream")
    letter = await asyncio.to_thread(read_letter, bytes(message))
    assert not letter.fields["fault"] or letter.files[-1].content == bytes(message)
    return str(letter.fields["fault"])


async def _parts(count: int) -> str:
    raw = b"Content-Type: multipart/mixed; boundary=a\n\n" + b"--a\n\nb\n" * count + b"--a--"
    return str((await asyncio.to_thread(read_letter, raw)).fields["fault"])


def _voice_note(_: Site, seconds: int) -> None:
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, 16_000, 0, "NONE", ""))
        sound.writeframes(bytes(32_000 * seconds))
    voice_notes._decoded(file.getvalue())


def _padded(body: object, size: int) -> bytes:
    return json.dumps(body).ljust(size).encode()


def _hook(**webhook: str) -> dict[str, Any]:
    return {"triggers": {"a": {"webhook": webhook}}}


_AT_LEAST = (0, -1)
_MILLION = "{% set a = 'a' * 1000000 %}"
_PING = '{"type": "ping"}'
LIMITS = [
    Limit("an app file's bytes", 2**20, "1024 KiB", lambda _, n: _app_file(f"{_HEAD}#".ljust(n)), slow=True),
    Limit(
        "an app file's values",
        50_000,
        "50000",
        lambda _, n: _app_file(f"{_HEAD}vars: {{a: [{'1, ' * (n - _VALUES_IN_HEAD)}]}}"),
        slow=True,
    ),
    Limit(
        "an app file's depth", 40, "40", lambda _, n: _app_file(f"{_HEAD}vars: {{a: {'[' * (n - 2)}{']' * (n - 2)}}}")
    ),
    Limit("an app's name", 52, "52", lambda _, n: _app_file(_HEAD.replace("a\n", f"{'a' * n}\n", 1))),
    Limit("sub-agents' depth", 3, "3", _sub_agents),
    Limit("a step's retries", 10, "10", lambda _, n: _app_file(f"name: a\nsteps: {{a: {{say: a, retries: {n}}}}}")),
    Limit(
        "a definition's bytes",
        2**21,
        "2 MiB",
        lambda site, n: site.api("POST", "apps/a/check", data=_padded({"definition": {"steps": _END}}, n)),
    ),
    Limit("a company's apps", 200, "200", _apps, slow=True),
    Limit(
        "a variable",
        32_000,
        "32000",
        lambda site, n: site.api("PUT", "variables/A", json={"value": "a" * n, "secret": False}),
    ),
    Limit("a company's variables", 1000, "1,000", _variables, slow=True),
    Limit("a company's drafts", 10, "no app", _drafts, slow=True),
    Limit("a password", 256, "256", _password),
    Limit("a short password", 12, "12", _password, tried_at=_AT_LEAST),
    Limit("the key for secrets", 32, "32", lambda _, n: Vault("a" * n), tried_at=_AT_LEAST),
    Limit(
        "an operator's key",
        16,
        "16",
        lambda _, n: values_in(ServerConfig, "server.yaml", b"operators: {a: {key: %s}}" % (b"a" * n)),
        tried_at=_AT_LEAST,
    ),
    Limit("an app's secret", 8, "8", _secret(lambda text: {"secrets": {"a": text}}), tried_at=_AT_LEAST),
    Limit(
        "the secret for user tokens",
        32,
        "32",
        _secret(lambda text: {"channels": {"web": {"user_secret": text}}}),
        tried_at=_AT_LEAST,
    ),
    Limit(
        "a webhook's secret in base64",
        24,
        "24",
        _secret(lambda text: _hook(secret=base64.b64encode(text.encode()).decode())),
        tried_at=_AT_LEAST,
    ),
    Limit(
        "a webhook's plain secret", 16, "16", _secret(lambda text: _hook(secret=text, header="A")), tried_at=_AT_LEAST
    ),
    Limit("a webhook's body", 10**6, "1 MB", lambda site, n: site.trigger(b"a" * n), slow=True),
    Limit("an answer to a template", 2000, "2,000", _answer),
    Limit("a metric's series", 2000, "other", _series, slow=True),
    Limit(
        "a request's bytes",
        256_000,
        "256 kB",
        lambda site, n: site.api("POST", "apps/shop/sessions", data=_padded({}, n)),
    ),
    Limit("a session's vars", 4000, "4,000", lambda site, n: site.open(vars={"a": "a" * (n - len('{"a": ""}'))})),
    Limit("a message", 16_000, "16,000", lambda site, n: _say(site, text="😀" * n)),
    Limit("a message's id", 128, "128", lambda site, n: _say(site, text="a", id="a" * n)),
    Limit("a message's files", 5, "5", lambda site, n: _say(site, files=range(n))),
    Limit("a user token", 4000, "4,000", _user_token),
    Limit("a frame's bytes", 2**22, "4 MiB", lambda site, n: _frame(site, _PING.ljust(n))),
    Limit("an upload", 10**7, "10 MB", lambda site, n: _upload(site, bytes(n))),
    Limit("a session's files", 200, "200", lambda site, n: _upload(site, *[b"a"] * n), slow=True),
    Limit("a PNG's thousands of pixels", 20_000, "not as a picture", _pixels("PNG"), slow=True),
    Limit("a JPEG's thousands of pixels", 64_000, "not as a picture", _pixels("JPEG"), slow=True),
    Limit("a file's excerpt", 16_000, "16,000", lambda site, n: _noted(_excerpt(site, n), "[Cut")),
    Limit(
        "a tool's file", 10**8, "100 MB", lambda site, n: _noted(site.call("zeros", count=n), "could not"), slow=True
    ),
    Limit(
        "a tool's arguments",
        100_000,
        "100,000",
        lambda site, n: site.call("length", text="a" * (n - len('{"text": ""}'))),
    ),
    Limit("a round's calls", 100, "100", _calls_at_once, slow=True),
    Limit("a tool's result", 8000, "8,000", lambda site, n: _noted(site.call("letters", count=n), "[Cut")),
    Limit(
        "an expression", 2000, "2,000", lambda site, n: site.call("calculate", expression="+".join("1" * 200).ljust(n))
    ),
    Limit("a number's digits", 1000, "1,000", lambda site, n: site.call("calculate", expression="9" * n)),
    Limit("a number's places", 1000, "1,000", lambda site, n: site.call("calculate", expression=f"0.{'1'.zfill(n)}")),
    Limit("a bar chart's labels", 60, "60", lambda site, n: _chart(site, "bar", n)),
    Limit("a line chart's labels", 400, "400", lambda site, n: _chart(site, "line", n, 8)),
    Limit("a pie chart's labels", 12, "12", lambda site, n: _chart(site, "pie", n)),
    Limit("a chart's series", 8, "8", lambda site, n: _chart(site, series=n)),
    Limit("a chart's value", 10**15, "1e+15", lambda site, n: _chart(site, value=-n)),
    Limit("a chart's title", 200, "200", lambda site, n: _chart(site, title="a" * n)),
    Limit("a chart's unit", 20, "20", lambda site, n: _chart(site, unit="a" * n)),
    Limit(
        "a diagram", 5000, "5,000", lambda site, n: site.call("show_diagram", title="a", source="graph ".ljust(n, "a"))
    ),
    Limit("an edit's changes", 100, "100", lambda site, n: _edit(site, changes=n)),
    Limit("an edited file", 2 * 10**6, "2 MB", lambda site, n: _edit(site, n, 100), slow=True),
    Limit("a query's rows", 100, "100", lambda site, n: _noted(site.call("sql", sql=_counting(n)), "note"), slow=True),
    Limit(
        "a query's cell",
        2000,
        "2,001",
        lambda site, n: _noted(site.call("sql", sql=f"SELECT printf('%{n}s', 'a')"), "[cut"),
        slow=True,
    ),
    Limit("exported rows", 10_000, "10,000", lambda site, n: site.export(_counting(n)), slow=True),
    Limit(
        "exported rows of 100 cells",
        5000,
        "5,000",
        lambda site, n: site.export(_counting(n, ", ".join("i" * 100))),
        slow=True,
    ),
    Limit(
        "an exported cell",
        32_767,
        "Cells cut",
        lambda site, n: _noted(site.call("export_excel", name="a", columns=["a"], rows=[["a" * n]]), "note"),
        slow=True,
    ),
    Limit("steps in a row", 100, "100", _steps_in_a_row, slow=True),
    Limit(
        "a loop's passes",
        1000,
        "1,000",
        lambda site, n: site.take_steps(a={"for_each": f"{{{{ range({n}) | list }}}}", "do": "b"}, b={"set": {"a": 1}}),
        slow=True,
    ),
    Limit("a step's value", 10**6, "1,000,000", lambda site, n: _template(site, f"'a' * {n - len('{?a?: ??}')}")),
    Limit("a key", 500, "500", lambda site, n: site.take_steps(a={"save": "a" * n, "value": 1})),
    Limit("a template's value", 10**7, "10,000,000", lambda site, n: _template(site, f"('a' * {n})[0]")),
    Limit(
        "a template's millions of characters in all",
        100,
        "100,000,000",
        lambda site, n: site.take_steps(a={"set": {"a": f"{{% for _ in range({n}) %}}{_MILLION}{{% endfor %}}"}}),
        slow=True,
        tried_at=(-1, 1),
    ),
    Limit("a template's number", 15_000, "15,000", lambda site, n: _template(site, f"2 ** {n - 1} > 1")),
    Limit("a template's parts", 2000, "2,000", lambda site, n: _template(site, f"[{'1,' * (n - 2)}]")),
    Limit("a document's bytes", 50 * 10**6, "50 MB", lambda _, n: _document("a.txt", b"a\n".ljust(n)), slow=True),
    Limit(
        "a document's passages",
        20_000,
        "20,000",
        lambda _, n: _document("a.html", "".join(f"<h1>{at}</h1>a" for at in range(n)).encode()),
        slow=True,
    ),
    Limit("a letter's text", 50_000, "50,000", lambda _, n: _noted(_letter(characters=n), "cut")),
    Limit("a letter's attachments", 100, "100", lambda _, n: _noted(_letter(attachments=n), "Only"), slow=True),
    Limit("a letter's parts", 1000, "1,000", lambda _, n: _noted(_parts(n), "parts")),
    Limit(
        "a call's waiting samples",
        120 * 8000,
        "120 s",
        lambda _, n: ScriptedLine(ScriptedRecogniser(), rate=8000).report_audio(bytes(2 * n)),
    ),
    Limit("a caller's keys", 64, "64", _keys),
    Limit("a messenger's message", 16_000, "16,000", lambda site, n: site.read_from_messenger("a" * n)),
    Limit("a voice note's seconds", 300, "300", _voice_note),
]
