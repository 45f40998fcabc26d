"""What an app's author writes: files of settings, templates and answers to a template's questions."""

import functools
import json
import typing
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from antiphon import AntiphonError, App
from antiphon.agents import expressions, templates
from antiphon.agents.app.document import Document
from antiphon.agents.app.environment import resolve
from antiphon.agents.app.file import values_in
from antiphon.agents.app.risks import warnings_for
from antiphon.agents.app.values import Template
from antiphon.server.apps.definitions import as_yaml, from_yaml
from antiphon.server.cases.definition import Cases
from antiphon.server.catalogue import answers
from antiphon.server.catalogue.definition import Constant, Kind
from antiphon.server.config import ServerConfig
from antiphon.server.confinement.allowed import Allowed
from antiphon.server.confinement.preparing import prepare
from bench.fuzzing.trial import REFUSED, Target, as_bytes

_FLOW = """\
name: refunds
vars: {limit: 50}
secrets: {key: "${KEY}"}
start: which
steps:
  which: {ask: "Which order?", next: order}
  order: {tool: find, args: {id: "{{ previous }}"}, retries: 2, on_error: done, next: choose}
  choose:
    branch:
      - {when: "datediff(steps.order.date, today()) > vars.limit", next: each}
    next: pause
  each: {for_each: "{{ steps.order.items }}", do: keep, next: done}
  keep: {save: "item {{ item }}", value: 1.5}
  pause: {wait: 10m, next: done}
  done: {end: true}
tools:
  find:
    http: {url: "https://shop.example/{{ args.id }}", headers: {X-Key: "{{ secrets.key }}"}}
    parameters: {type: object, properties: {id: {type: string, pattern: "^[0-9]+$"}}}
    confirm: {text: "Find {{ args.id }}?", by: operator, expires_s: 60}
triggers:
  nightly: {schedule: "0 3 * * 1-5"}
  hook: {webhook: {secret: "${KEY}", header: X-Signature}}
  mail: {imap: {host: mail.example, username: shop, password: "${KEY}"}}
"""
_AGENTS = """\
name: shop  # A comment
timezone: Europe/London
language: en-GB
models:
  default: {base_url: "https://model.example/v1", model: m, api_key: "${KEY}"}
agents:
  clerk: &clerk
    goal: |
      Help {{ user.name }}, for $${0}.
    dialogue: true
    handoffs: "*"
    tools: [sums]
    voice: {fillers: {after_ms: 2000, phrases: [One moment.]}}
  other: {<<: *clerk, goal: 'Say "no"', sampling: {temperature: 0.3}}
tools:
  sums: {builtin: calculate}
phone: {overflow: "+1 555 0100", transfers: {sales: {to: "sip:sales@pbx.example"}}}
channels:
  web: {origins: ["https://shop.example"]}
  telegram: {token: "1:a", allow: [42]}
"""
_SERVER = """\
ice_servers:
  - {urls: ["turn:turn.example:3478"], username: antiphon, credential: "${KEY}"}
webrtc: {public_address: 203.0.113.7, ports: 50000-50099}
limits: {calls: 8, upload_mb: 2.5, messages_per_minute: null}
proxies: [10.0.0.0/8, "::1"]
operators: {first: {key: "${KEY}"}}
sip: {address: 10.0.0.2, port: 5060}
console: {variables: [KEY]}
sign_in: {days: 7}
"""
_CASES = """\
mocks: {block: {result: Blocked}}
cases:
  - name: A card is blocked
    caller: +1 555 0100
    turns:
      - say: I have lost my card
        model: [tool: {name: block, arguments: {last4: "1234"}}]
        expect: {tool: block, confirmation: {matches: "ending [0-9]{4}"}, error: false}
      - {approve: true, model: Done., expect: {reply: {contains: [done]}, sent: "+15550100"}}
"""
_VARIABLES = {"KEY": "a long enough value for any secret"}
_SCOPE = {"message": "Hi {{ 1 }}", "vars": {"n": 3, "day": "2026-03-29", "items": [{"a": 1.5}, {"a": 2}]}, "user": {}}
_template: TypeAdapter[str] = TypeAdapter(Template)


def _both_ways(*files: str) -> list[str]:
    """As JSON too, whose values can be changed without breaking its syntax."""
    return [*files, *(json.dumps(Document.parse(Path(), each.encode()).values) for each in files)]


def _app(text: str) -> None:
    """As the console publishes it, short of running it. What it exports can be imported again."""
    definition = values_in(App, "app.yaml", as_bytes(text))
    prepared = prepare(definition, None, _VARIABLES, Allowed())
    list(warnings_for(prepared.written, prepared.running))
    json.dumps([definition, prepared.stored()], allow_nan=False, ensure_ascii=False).encode()
    try:
        assert from_yaml(as_yaml(definition)) == definition
    except AntiphonError as error:
        raise AssertionError(f"its export is refused: {error}") from None


def _file(kind: type[ServerConfig] | type[Cases], text: str) -> None:
    resolve(kind.model_validate(values_in(kind, "file.yaml", as_bytes(text))), Path(), _VARIABLES)


def _render(text: str) -> None:
    value = templates.evaluate(_template.validate_python(text), _SCOPE)
    json.dumps(value, allow_nan=False, ensure_ascii=False).encode()


def _number(text: str) -> None:
    expressions.duration(text)
    assert expressions.number(value := expressions.number(text)) == value


def _answer(text: str) -> None:
    for kind in set(typing.get_args(Kind)) - {"timezone"}:  # That one is looked up in a list, which is slow to make.
        try:
            answers.read_answer(Constant.model_validate({"question": {"en": "?", "ru": "?"}, "type": kind}), text, "en")
        except ValueError as error:
            assert str(error).startswith(("should", "may", "needs", "holds")), error  # noqa: PT017


_MISTAKES = (AntiphonError, ValidationError)
_TEMPLATES = [
    "Hello {{ user.name | default('there') | title }}, {{ message[:3] ~ vars.n ** 2 }}",
    "{% for each in vars.items if each.a > 1 %}{{ loop.index }}. {{ '%.2f' | format(each.a) }}\n{% endfor %}",
    "{{ vars.items | map(attribute='a') | sum / 2 | round(1) }}",
    "{{ dateformat(dateadd(vars.day, -13, 'months'), '%d %B') }} {{ datediff(vars.day, '2027-01-31T09:30Z', 'h') }}",
    """{{ {'a': fromjson('[1, "b"]'), 'n': number('1 200,5'), 'w': weekday(vars.day)} }}""",
    "{% set x = range(3) | list %}{% if x is not none %}{{ x | join(', ') | center(9) | tojson }}{% endif %}",
]
TARGETS = [
    Target("app files", _app, _both_ways(_FLOW, _AGENTS), _MISTAKES, raw=True, longest=16_000, slowness=10),
    Target(
        "server files",
        functools.partial(_file, ServerConfig),
        _both_ways(_SERVER),
        _MISTAKES,
        raw=True,
        longest=16_000,
        slowness=10,
    ),
    Target(
        "files of cases",
        functools.partial(_file, Cases),
        _both_ways(_CASES),
        _MISTAKES,
        raw=True,
        longest=16_000,
        slowness=10,
    ),
    Target("templates", _render, _TEMPLATES, (*REFUSED, ValidationError), longest=8000, slowness=5),
    Target("numbers and durations", _number, ["1 200,50", "-3.5e2", "−7", "600"], (ValueError,)),
    Target(
        "answers to templates", _answer, ["9:00-13:00, 14-17.30", "mon-fri, вс", "+1 555 0100", "https://a.example"]
    ),
]
