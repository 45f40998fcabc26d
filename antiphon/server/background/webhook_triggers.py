"""Starts a run for each signed request to an app's webhook trigger."""

import asyncio
import contextlib
import email.policy
import json
import time
from collections.abc import Iterable, Iterator
from email.message import EmailMessage
from urllib.parse import parse_qsl

from aiohttp import hdrs, web

from antiphon.agents.app.definition import App
from antiphon.agents.errors import AntiphonError
from antiphon.agents.files.folder import NewFile
from antiphon.agents.json_text import read_json
from antiphon.agents.models.protocol import Json
from antiphon.channels import http
from antiphon.server.archive import Archive
from antiphon.server.background import signatures
from antiphon.server.background.mime import ShortHeaders
from antiphon.server.background.runs import Runs

PATH = "/apps/{app}/triggers/{name}"
MAX_BODY_BYTES = 1_000_000
_POLICY = email.policy.HTTP.clone(header_factory=ShortHeaders())


class WebhookTriggers:
    def __init__(self, archive: Archive, runs: Runs) -> None:
        self._archive, self._runs = archive, runs

    async def answer(self, request: web.Request) -> web.Response:
        return web.json_response({"id": await self._submit(request)}, status=202)

    async def _submit(self, request: web.Request) -> str:
        app, name = request.match_info["app"], request.match_info["name"]
        served = self._archive.apps.get(app)
        trigger = served.app.triggers.get(name) if served else None
        if not (served and trigger and trigger.enabled and (hook := trigger.webhook)):
            raise AntiphonError("unknown_route", f"There is no app `{app}` with the webhook trigger `{name}`.")
        body = await http.read_body(request, MAX_BODY_BYTES, "A webhook")
        if hook.header:
            key = signatures.check_plain(hook.secret, hook.header, request.headers, body)
        else:
            key = signatures.check_standard(hook.secret, request.headers, body, time.time())
        try:
            given, files = await asyncio.to_thread(_read, request, body)
        except RecursionError:
            raise AntiphonError("bad_frame", "The form's parts are nested too deeply.") from None
        except (ValueError, LookupError):
            message = "The body should be text in UTF-8, or in the `charset` that its `Content-Type` names."
            raise AntiphonError("bad_frame", message) from None
        fields = {"type": "webhook", "name": name, "input": given}
        return (await self._runs.submit(served, fields, key, files=files))[0]


def addresses_of(app: App, root: str) -> Iterator[str]:
    """Lines for whoever starts the server. `root` is the app's URL."""
    for name, trigger in app.triggers.items():
        if trigger.webhook and trigger.enabled:
            yield f"Post the webhook `{name}` of {app.name} to {root}triggers/{name}"


def _read(request: web.Request, body: bytes) -> tuple[object, list[NewFile]]:
    given, files = _read_by_type(request, body)
    # UTF-7 can spell half an emoji, which cannot be stored. This raises `ValueError` for one.
    json.dumps([given, [each.name for each in files]], ensure_ascii=False).encode()
    return given, files


def _read_by_type(request: web.Request, body: bytes) -> tuple[object, list[NewFile]]:
    kind, charset = request.content_type, request.charset or "utf-8"
    if kind == "multipart/form-data":
        return _read_parts(request.headers[hdrs.CONTENT_TYPE], body)
    if not (text := body.decode(charset).removeprefix("\ufeff")):
        return None, []
    if kind.endswith(("/json", "+json")):
        try:
            return read_json(text.encode()), []
        except ValueError as error:
            raise AntiphonError("bad_frame", f"This is not JSON: {error}.") from None
    # Unless told otherwise, curl calls JSON a form, and `fetch` calls it text.
    if text.lstrip().startswith(("{", "[")):
        with contextlib.suppress(ValueError):
            return read_json(text.encode()), []
    if kind == "application/x-www-form-urlencoded":
        return _as_object(parse_qsl(text, keep_blank_values=True, encoding=charset, errors="strict")), []
    return text, []


def _read_parts(content_type: str, body: bytes) -> tuple[Json, list[NewFile]]:
    form = email.message_from_bytes(f"Content-Type: {content_type}\r\n\r\n".encode() + body, policy=_POLICY)
    if form.defects:
        raise AntiphonError("bad_frame", "The form's parts do not fit the `boundary` of its `Content-Type`.")
    fields, files = [], []
    for part in form.iter_parts():
        assert isinstance(part, EmailMessage)
        content, name = part.get_payload(decode=True), part.get_param("name", "", "content-disposition")
        if not isinstance(content, bytes):  # A file that is itself mail has been parsed too.
            content = next(part.iter_parts()).as_bytes()
        if filename := part.get_filename():
            files.append(NewFile(filename, content))
        else:
            fields.append((str(name), content.decode(part.get_content_charset("utf-8"))))
    return _as_object(fields), files


def _as_object(fields: Iterable[tuple[str, str]]) -> Json:
    """A field that comes more than once is a list."""
    values: dict[str, list[str]] = {}
    for name, value in fields:
        values.setdefault(name, []).append(value)
    return {name: each if len(each) > 1 else each[0] for name, each in values.items()}
