import asyncio
import contextlib
import io
import json
import logging
import sqlite3
from datetime import datetime

import openpyxl
import psycopg
import pytest

from antiphon import Agent, AntiphonError, load_app
from antiphon.agents.tools.builtins.calling import turn_for_process
from tests.agents.scenes import calling
from tests.agents.tools.builtins.rig import builtin, holding
from tests.postgresql import postgresql

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"
SHOP = """
    CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, code TEXT);
    CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER REFERENCES customers (id), total NUMERIC, day DATE);
    INSERT INTO customers VALUES (1, 'Анна', '007'), (2, '=1+1', '123');
    INSERT INTO orders VALUES (1, 1, 10.5, '2026-03-01'), (2, 1, 20, '2026-03-02'), (3, 2, NULL, NULL);
"""


@pytest.fixture
def file(tmp_path):
    with contextlib.closing(sqlite3.connect(path := tmp_path / "shop #1.db")) as connection:
        connection.executescript(SHOP)
    return path


@pytest.fixture(scope="module")
def cluster():
    """A superuser's URL. The role `clerk` may write to everything, so that only the transaction stops it."""
    with postgresql() as template, psycopg.connect(url := template.format("postgres"), autocommit=True) as connection:
        connection.execute(f"""{SHOP}
            CREATE ROLE clerk LOGIN; CREATE ROLE deputy LOGIN NOINHERIT IN ROLE pg_read_server_files;
            CREATE SEQUENCE tickets; CREATE TYPE size AS ENUM ('S', 'M'); ALTER TABLE customers ADD size size;
            CREATE FUNCTION wipe() RETURNS void LANGUAGE sql SECURITY DEFINER AS 'DELETE FROM orders';
            COMMENT ON COLUMN orders.total IS 'in pounds';
            GRANT ALL ON customers, orders, tickets TO clerk; CREATE TABLE salaries (amount int);
        """)
        yield url


@pytest.fixture
def early_deadlines(monkeypatch):
    """A tool stops its own work at a hundredth of its `timeout_s`, so that a busy core cannot let that come first."""
    monkeypatch.setattr("antiphon.agents.tools.builtins.calling._SHARE_OF_TIMEOUT", 0.01)


def as_role(cluster, role="clerk"):
    return cluster.replace("test@", f"{role}:Sw0rd%2Ffish@", 1)


def on(url, tool=None, **settings):
    return {"sql": builtin("sql_query", tool, url=url, **settings), "schema": builtin("database_schema", url=url)}


async def results(rig, *queries):
    return [event.result for event in await rig.answer([calling("sql", sql=each) for each in queries])]


async def test_sqlite_is_found_from_the_apps_folder_and_described(file):
    async with holding(tools=on(f"sqlite:///{file.name}"), folder=file.parent) as rig:
        schema = await rig.text("schema")
        missing = await rig.text("schema", tables=["order"])
        found = await rig.value("sql", sql="SELECT name, x'00ff' FROM customers WHERE id = $1; -- her", values=[1])

    assert schema.splitlines()[1:] == [
        "customers(id INTEGER key, name TEXT, code TEXT)",
        "orders(id INTEGER key, customer INTEGER -> customers.id, total NUMERIC, day DATE)",
    ]
    assert "did you mean `orders`?" in missing
    assert found == {"columns": ["name", "x'00ff'"], "rows": [["Анна", "[2 bytes]"]], "complete": True}


async def test_sqlite_itself_refuses_to_write(file, tmp_path):
    before = file.read_bytes()
    refusals = {
        "DELETE FROM orders": "readonly database",
        "WITH a AS (SELECT 1) UPDATE orders SET total = 0 RETURNING id": "readonly database",
        "CREATE TEMP TABLE a (b)": "readonly database",
        "SELECT 1; DELETE FROM orders": "one statement",
        f"ATTACH '{tmp_path}/other.db' AS other": "not authorized",
        f"VACUUM INTO '{tmp_path}/copy.db'": "authorization denied",
        "PRAGMA query_only = OFF": "not authorized",
        "PRAGMA journal_mode = WAL": "not authorized",
        "SELECT file FROM pragma_database_list": "not authorized",
        "SELECT load_extension('nothing')": "not authorized",
        "BEGIN": "only one SELECT",
    }
    async with holding(tools=on(f"sqlite:///{file}")) as rig:
        told = dict(zip(refusals, await results(rig, *refusals), strict=True))

    assert {sql: text for sql, text in told.items() if refusals[sql] not in text} == {}
    assert (file.read_bytes(), list(tmp_path.iterdir())) == (before, [file])


async def test_sqlites_own_table_functions_work(file):
    with contextlib.closing(sqlite3.connect(file)) as connection:
        connection.executescript("CREATE VIRTUAL TABLE notes USING fts5(text); INSERT INTO notes VALUES ('late van')")
    async with holding(tools=on(f"sqlite:///{file}")) as rig:
        found = await rig.value("sql", sql="SELECT text, value FROM notes('van'), json_each('[7]')")

    assert found["rows"] == [["late van", 7]]


async def test_a_missing_file_is_not_created(tmp_path):
    async with holding(tools=on("sqlite:///gone.db"), folder=tmp_path) as rig:
        told = await rig.text("sql", sql="SELECT 1")

    assert "file does not exist" in told
    assert list(tmp_path.iterdir()) == []


async def test_a_result_is_limited_in_rows_cells_and_memory(file):
    async with holding(tools=on(f"sqlite:///{file}", max_rows=20)) as rig:
        *told, giant = await results(
            rig,
            ENDLESS.format("i") + " LIMIT 1000000000",
            ENDLESS.format("hex(zeroblob(5000))"),
            "SELECT hex(zeroblob(450000000))",
        )
    many, long = map(json.loads, told)

    assert (many["rows"], many["complete"]) == ([[each] for each in range(1, 21)], False)
    assert long["rows"] == [["0" * 2000 + "… [cut from 10,000 characters]"]] * 3
    assert "no more fit" in long["note"]
    assert "too much memory" in giant


@pytest.mark.usefixtures("early_deadlines")
async def test_an_endless_query_is_stopped_and_not_tried_again(file):
    async with holding(tools=on(f"sqlite:///{file}", {"timeout_s": 50})) as rig:
        assert "took too long and was stopped" in await rig.text("sql", sql=ENDLESS.format("count(*)"))


async def test_a_bound_query_gives_a_user_only_their_own_rows_as_they_are_now(file):
    bind = {"sql": "SELECT id FROM orders WHERE customer = $1", "values": ["{{ user.id }}"]}
    tools = {"sql_query": builtin("sql_query", {"bind": bind}, url=f"sqlite:///{file}")}
    with contextlib.closing(sqlite3.connect(file)) as shop:
        shop.executescript("PRAGMA journal_mode = WAL; INSERT INTO orders (id, customer) VALUES (4, 2)")
        async with holding(tools=tools, user={"id": "2"}) as rig:
            own = await rig.value("sql_query")
            chosen = await rig.call("sql_query", values=[1])
            odd = await (await rig.another(user={"id": "2 OR 1=1"})).value("sql_query")

    assert (own["rows"], odd["rows"]) == ([[3], [4]], [])
    assert "[1]" not in chosen.result


@pytest.mark.usefixtures("early_deadlines")
async def test_a_call_that_finds_no_free_process_is_told_so_and_the_next_one_runs(file):
    tools = on(url := f"sqlite:///{file}", {"timeout_s": 6000}) | {"hasty": builtin("sql_query", url=url)}
    async with holding(tools=tools) as rig:
        async with contextlib.AsyncExitStack() as others:
            for _ in range(4):
                await others.enter_async_context(turn_for_process(asyncio.get_running_loop().time() + 600))
            assert "the server is busy" in await rig.text("hasty", sql="SELECT 1")
        assert (await rig.value("sql", sql="SELECT 1"))["rows"] == [[1]]


async def test_postgresql_is_described_as_far_as_the_role_may_read_it(cluster):
    values = (
        "total / 3, total, 2 ^ 0.5::float > 1, day, 'infinity'::date, '2026-03-01 12:00Z'::timestamptz, '{1}'::int[]"
    )
    async with holding(tools=on(as_role(cluster), max_rows=2), timezone="Asia/Tokyo") as rig:
        schema, typed, many = await rig.answer(
            [
                calling("schema"),
                calling("sql", sql=f"SELECT {values} FROM orders WHERE id = $1 AND 'a' LIKE '%';", values=["2"]),
                calling("sql", sql=ENDLESS.format("i")),
            ]
        )

    assert schema.result.splitlines()[1:] == [
        "customers(id integer key, name text, code text, size size ['S'|'M'])",
        "orders(id integer key, customer integer -> customers.id, total numeric /* in pounds */, day date)",
    ]
    assert json.loads(typed.result)["rows"] == [
        ["6.6666666666666667", 20, True, "2026-03-02", "infinity", "2026-03-01 21:00:00+09", "{1}"]
    ]
    assert (json.loads(many.result)["rows"], json.loads(many.result)["complete"]) == ([[1], [2]], False)


async def test_postgresql_itself_refuses_to_write(cluster):
    refusals = {
        "DELETE FROM orders": "only one SELECT",
        "SELECT 1; COMMIT; DELETE FROM orders": "multiple commands",
        "SET TRANSACTION READ WRITE": "only one SELECT",
        "SELECT set_config('transaction_read_only', 'off', true), wipe()": "must be set before any query",
        "WITH a AS (DELETE FROM orders RETURNING id) SELECT * FROM a": "data-modifying",
        "SELECT wipe()": "read-only transaction",
        "SELECT nextval('tickets')": "read-only transaction",
        "COPY orders TO PROGRAM 'true'": "only one SELECT",
        "SELECT pg_read_file('PG_VERSION')": "permission denied",
    }
    async with holding(tools=on(as_role(cluster))) as rig:
        told = dict(zip(refusals, await results(rig, *refusals), strict=True))

    assert {sql: text for sql, text in told.items() if refusals[sql] not in text} == {}
    with psycopg.connect(cluster) as connection:
        assert connection.execute("SELECT count(*) FROM orders").fetchall() == [(3,)]


async def test_a_role_that_cannot_be_held_to_reading_is_refused(cluster):
    tools = {role: builtin("sql_query", url=as_role(cluster, role)) for role in ("test", "deputy")}
    async with holding(tools=tools) as rig:
        told = await rig.answer([calling(role, sql="SELECT pg_read_file('PG_VERSION')") for role in tools])

    assert ["cannot hold it to reading" in each.result for each in told] == [True, True]


@pytest.mark.usefixtures("early_deadlines")
async def test_a_query_does_not_outlive_its_timeout_in_postgresql(cluster):
    async with holding(tools=on(as_role(cluster), {"timeout_s": 150})) as rig:
        told = await rig.text("sql", sql="SELECT set_config('statement_timeout', '0', false), pg_sleep(600)")

    assert "took too long" in told
    with psycopg.connect(cluster, autocommit=True) as connection:
        async with asyncio.timeout(30):
            while connection.execute("SELECT 1 FROM pg_stat_activity WHERE usename = 'clerk'").fetchall():  # noqa: ASYNC110
                await asyncio.sleep(0.05)


async def test_the_url_is_neither_shown_stored_nor_logged(cluster, db, stored, caplog, capfd):
    caplog.set_level(logging.DEBUG)
    urls = {"stranger": as_role(cluster, "stranger"), "broken": "postgresql://a:Sw0rd%zzfish@/b"}
    async with holding(tools={key: builtin("sql_query", url=url) for key, url in urls.items()}, db=db) as rig:
        told = await rig.answer([calling(key, sql="SELECT 1") for key in urls])

    assert [each.result.rpartition(": ")[2] for each in told] == [
        "it refused the role or its password",
        "its `url` is malformed",
    ]
    kept = [await stored("SELECT * FROM app_versions"), await stored("SELECT * FROM events")]
    assert "Sw0rd" not in repr([kept, caplog.text, capfd.readouterr(), rig.model.requests, rig.server._home.apps.files])


def sheet_of(content):
    return list(openpyxl.load_workbook(io.BytesIO(content)).active.values)


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
async def test_a_querys_rows_are_exported_without_passing_through_the_model(kind, file, request):
    url = f"sqlite:///{file}" if kind == "sqlite" else as_role(request.getfixturevalue("cluster"))
    sql = (
        "SELECT name, code, total, day FROM orders o JOIN customers c ON c.id = customer WHERE o.id > $1 ORDER BY o.id"
    )
    async with holding("export_excel", tools=on(url, max_rows=1)) as rig:
        await rig.value("sql", sql=sql, values=[0])
        assert await rig.value("export_excel", name="orders", last_query=True) == {"file": "orders.xlsx", "rows": 3}
        content = await rig.content("orders.xlsx")

    assert sheet_of(content) == [
        ("name", "code", "total", "day"),
        ("Анна", "007", 10.5, datetime(2026, 3, 1)),  # noqa: DTZ001
        ("Анна", "007", 20, datetime(2026, 3, 2)),  # noqa: DTZ001
        ("=1+1", "123", None, None),
    ]


async def test_only_the_agents_own_latest_query_is_exported_and_never_in_part(file):
    steps = {"check": {"tool": "sql", "args": {"sql": "SELECT code FROM customers"}, "next": "clerk"}}
    agents = {"clerk": Agent(dialogue=True, tools=["sql", "export_excel"])}
    tools = on(f"sqlite:///{file}", max_exported_rows=2)
    async with holding(tools=tools, steps=steps, agents=agents, start="check") as rig:
        await rig.session.wait()
        told = [await rig.text("export_excel", name="a", last_query=True)]
        for sql in ("SELECT * FROM orders", "SELECT nothing FROM orders"):
            await rig.call("sql", sql=sql)
            told.append(await rig.text("export_excel", name="a", last_query=True))

    (step,) = (event for event in rig.session.history if event.type == "step_finished")
    assert step.output["rows"] == [["007"], ["123"]]
    assert "you have run no SQL query" in told[0]
    assert "over 2 rows" in told[1]
    assert "has failed" in told[2]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("tools: {a: {builtin: {name: sql_query, url: 'mysql://a:Sw0rd@b/c'}}}", "should be sqlite:///PATH or"),
        ("tools: {a: {builtin: {name: calculate, max_rows: 5}}}", "`max_rows` is for `sql_query`"),
        ("tools: {a: {builtin: calculator}}", "did you mean `calculate`?"),
    ],
)
def test_a_mistake_in_the_settings_is_named(tmp_path, settings, cause):
    (tmp_path / "app.yaml").write_text(f"name: shop\nsteps: {{done: {{end: true}}}}\n{settings}\n")

    with pytest.raises(AntiphonError) as refusal:
        load_app(tmp_path / "app.yaml")

    assert cause in str(refusal.value)
    assert "Sw0rd" not in str(refusal.value)
