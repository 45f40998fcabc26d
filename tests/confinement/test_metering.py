"""Templates and schemas that would hold up the event loop, and ordinary ones that must still work."""

import asyncio

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from jinja2.sandbox import ImmutableSandboxedEnvironment

from antiphon.agents.errors import AntiphonError
from antiphon.agents.limiting import meter
from antiphon.agents.limiting.validation import bounded
from antiphon.agents.schemas import fault_in
from antiphon.agents.templates import as_text, evaluate, names_in, render

BIG = "{% set big = 'x' * 1000000 %}"
DOUBLING = "{% set n = namespace(v=START) %}{% for _ in range(60) %}{% set n.v = STEP %}{% endfor %}{{ n.v }}"


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(meter, "MOST_SECONDS", 0.02)


@pytest.mark.parametrize(
    "template",
    [
        "{{ 9 ** (9 ** 9) }}",
        "{{ 'x' * 10**9 }}",
        "{{ 10**9 * [0] }}",
        "{{ 'x' | center(10**9) }}",
        "{{ 'x'.ljust(1000000000) }}",
        "{{ ['x'] | map('center', 1000000000) | list }}",
        "{% filter indent(1000000000) %}a\nb{% endfilter %}",
        "{{ '\t'.expandtabs(10**9) }}",
        "{{ '%1000000000s' % 'x' }}",
        "{{ '%*s' | format(10**9, 'x') }}",
        "{{ '{:{}}'.format('x', 10**9) }}",
        "{{ '{a:>1000000000}'.format_map({'a': 1}) }}",
        "{{ [1] | batch(10**9, 0) | list }}",
        "{{ [1] | slice(10**9) | list }}",
        "{{ [1] | tojson(indent=10**9) }}",
        "{{ 1 | round(10**9, 'ceil') }}",
        "{{ (1).to_bytes(10**9) }}",
        "{{ lipsum(10**6) }}",
        "{{ dict.fromkeys(range(0, 10**5 * (2**61 - 1), 2**61 - 1)) }}",
        BIG + "{{ big | replace(new=big, old='x') }}",
        BIG + "{{ big.replace('x', big) }}",
        BIG + "{{ big.translate({120: big}) }}",
        BIG + "{{ range(1000) | join(big) }}",
        BIG + "{{ big.join(range(1000) | map('string')) }}",
        BIG + "{{ big | wordwrap(1) }}",
        BIG + "{{ big.encode('punycode') }}",
        BIG + "{{ ([''] * 1000) | map('default', big, true) | list }}",
        BIG + "{% for _ in range(1000) %}{{ big }}{% endfor %}",
        "{% for _ in range(100000) %}" + "x" * 100_000 + "{% endfor %}",
        DOUBLING.replace("START", "'x'").replace("STEP", "n.v ~ n.v"),
        DOUBLING.replace("START", "[1]").replace("STEP", "[n.v, n.v]"),
        DOUBLING.replace("START", "3").replace("STEP", "n.v * n.v"),
    ],
    ids=lambda template: template[-45:],
)
def test_a_template_that_would_fill_the_memory_fails_before_it_does(template):
    names_in(template)  # Checking an app compiles it, which must work nothing out.
    with pytest.raises(AntiphonError, match=r"more than [\d,]+ characters|too large"):
        evaluate(template, {})


@pytest.mark.parametrize(
    "template",
    [
        "{% set r = range(99999) %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}",
        "{% set r = range(99999) %}{% for a in r %}{% for b in r if false %}{% endfor %}{% endfor %}",
        "{% macro f(n) %}{% if n %}{% set _ = f(n - 1) %}{% set _ = f(n - 1) %}{% endif %}{% endmacro %}{{ f(60) }}",
        "{{ range(99999) | map(attribute='real.' * 9999) | list }}",
    ],
)
def test_a_template_that_would_run_for_hours_is_stopped(template, impatient):
    with pytest.raises(AntiphonError, match="it takes more than"):
        render(template, {})


def test_a_test_for_numbers_does_not_format_a_text():
    with pytest.raises(AntiphonError, match="needs a number"):
        render("{{ '%1000000000s' is odd }}", {})


def test_a_report_on_a_thousand_rows_is_well_within_the_limits():
    rows = [{"name": f"item {n}", "price": n / 4, "tags": ["a", "b"]} for n in range(1000)]
    report = render(
        "{% set all = namespace(names=[]) %}{% for row in previous if row.price is number %}"
        "{% set all.names = all.names + [row.name] %}"
        "{{ loop.index }}. {{ row.name.title().ljust(10) }}{{ '%6.2f' % row.price }} {{ ', '.join(row.tags) }}\n"
        "{% endfor %}{{ '=' * 5 }} {{ all.names[-2:] }} {{ '{:,.0f}'.format(previous | sum(attribute='price')) }}",
        {"previous": rows},
    )
    assert report.endswith('1000. Item 999  249.75 a, b\n===== ["item 998", "item 999"] 124,875')


@pytest.mark.parametrize(
    "template",
    [
        "{% macro m(a, b=2) %}{{ b ~ varargs[0] }}{{ caller() }}{% endmacro %}{% call m(1, 3, 4) %}c{% endcall %}",
        "{% for n in tree recursive %}{{ loop.depth }}{{ n.a }}{{ loop(n.under) }}{% else %}-{% endfor %}",
        "{% for a, b in {'x': 1, 'y': 2} | items %}{{ loop.cycle(a, b) }}/{{ loop.length }}{% endfor %}",
        "{% set a, b = 1, 2 %}{% set c | upper %}x{{ a }}{% endset %}{% filter trim %} {{ c }}{{ b }} {% endfilter %}",
        "{% for key, some in tree | groupby('a') %}{{ key }}{{ some | length }}{% endfor %}{{ 1 < 2 < 3 and 'y' }}",
        "{{ tree | selectattr('a', 'in', [1]) | map(attribute='a') | join('+') }}{{ range(9) | select('odd') | sum }}",
        "{{ [3, 1] | sort | reverse | first }}{{ 'abc' | reverse }}{{ 'abc'[::-1] }}{{ 7 // 2 - 2 ** -1 + 7 % 4 }}",
        "{{ tree | tojson(indent=2) | indent(2) }}{{ 2.567 | round(2) }}{{ [1, 2, 3] | batch(2, 0) | list | length }}",
        "{{ '%(a)s-%(a)03d' % tree[0] }}{{ '{0[a]:>{1}}'.format(tree[0], 4) }}{{ '%s' | format(1) }}{{ dict(a=1).a }}",
        "{% set j = joiner() %}{% for c in 'ab' %}{{ j() }}{{ c.replace('a', 'b', 1) }}{% endfor %}{{ no | d(1) }}",
        "{% autoescape true %}{{ '<' ~ tree[0].a }}{% endautoescape %}{{ ('<{}>' | safe).format('&') }}",
    ],
)
def test_metering_changes_nothing_that_jinja_gives(template):
    scope = {"tree": [{"a": 1, "under": [{"a": 2, "under": []}]}, {"a": 3, "under": []}]}
    plain = ImmutableSandboxedEnvironment(finalize=as_text)
    assert render(template, scope) == plain.from_string(template).render(scope)


def test_a_long_page_can_still_be_stripped_cut_and_searched():
    scope = {"previous": "<p>Some words of a long letter, and then some more.</p>" * 3000}
    template = "{{ previous | striptags | replace('Some', '') | trim | wordwrap(12) | truncate(11, true, '', 0) }}"
    assert render(template + " {{ 'letter' in previous.lower() }}", scope) == "words of a\n true"


def test_a_pattern_that_would_backtrack_for_years_is_answered():
    schema = {"properties": {"code": {"pattern": "^(a+)+$"}}}
    assert "does not match" in fault_in({"code": "a" * 100 + "!"}, schema)
    assert fault_in({"code": "aaa"}, schema) is None


def test_a_pattern_that_looks_ahead_works_in_a_file_and_is_dropped_from_a_confined_schema():
    schema = {"properties": {"pattern": {"type": "string", "pattern": "^(?!0)"}}}
    assert "does not match" in fault_in({"pattern": "01"}, schema)
    assert bounded(schema) == {"properties": {"pattern": {"type": "string"}}}


def test_a_schema_that_refers_to_itself_without_end_is_given_up(impatient):
    doubling = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(50)} | {"d50": {}}
    assert "too long" in fault_in({}, {"$defs": doubling, "$ref": "#/$defs/d0"})
    assert "too long" in fault_in({}, {"$schema": "https://json-schema.org/draft/2020-12/schema", "$ref": "#"})


async def test_a_reference_in_a_schema_fetches_nothing(tmp_path):
    asked = []

    async def answer(request):
        asked.append(request.path)
        return web.json_response({})

    (file := tmp_path / "schema.json").write_text("{}")
    async with RawTestServer(answer) as server:
        for address in (str(server.make_url("/schema")), file.as_uri()):
            assert "which it does not hold" in await asyncio.to_thread(fault_in, {}, {"$ref": address})
    assert not asked
