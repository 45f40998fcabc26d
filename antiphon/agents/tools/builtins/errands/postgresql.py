"""Reads PostgreSQL through a cursor, in a read-only transaction that is never committed."""

import contextlib
import os
import re
import time
from collections.abc import Iterator, Sequence
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.types.string import TextLoader

from antiphon.agents.fence import Fence, PrivateAddressError
from antiphon.agents.tools.builtins.errands import TOO_SLOW, ErrandError
from antiphon.agents.tools.builtins.errands.databases import ONLY_SELECT, Database, Rows

# Any other type stays as PostgreSQL writes it: Python's dates have no `infinity`, and its intervals no months.
_PARSED = {"int2", "int4", "int8", "float4", "float8", "numeric", "bool", "bytea"}
_SETTINGS = """
    SELECT set_config('TimeZone', %s, true),
        set_config('DateStyle', 'ISO', true), set_config('cursor_tuple_fraction', '1', true)
"""
# A query can take on any role that its own is a member of, so SET ROLE would be no protection.
_IS_MIGHTY = """
    SELECT EXISTS (
        SELECT FROM pg_catalog.pg_roles WHERE pg_catalog.pg_has_role(session_user, oid, 'MEMBER') AND (
            rolsuper OR rolreplication
            OR rolname IN ('pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program')
        )
    )
"""
_MIGHTY = (
    "the tool's database role is a superuser, can replicate or can reach the server's files, so PostgreSQL cannot "
    "hold it to reading. The app's owner should put a role that has only SELECT in the tool's `url`"
)
_CAUSES = {
    "password|authentication|pg_hba|role .* (does not exist|not permitted)": "it refused the role or its password",
    "database .* does not exist": "there is no database of that name",
    "permission denied for database": "the role may not connect to it",
    "too many|slots are reserved": "it has too many connections",
    "SSL|certificate": "TLS could not be set up",
}
_TABLES = """
    SELECT t.oid::regclass::text, '(' || string_agg(concat_ws(' ',
        quote_ident(c.attname),
        format_type(c.atttypid, c.atttypmod),
        (SELECT '[' || string_agg(quote_literal(enumlabel), '|' ORDER BY enumsortorder) || ']'
            FROM pg_enum WHERE enumtypid = c.atttypid),
        (SELECT 'key' FROM pg_constraint WHERE conrelid = t.oid AND contype = 'p' AND c.attnum = ANY (conkey)),
        (SELECT '-> ' || k.confrelid::regclass::text || '.' || quote_ident(o.attname)
            FROM pg_constraint k JOIN pg_attribute o ON o.attrelid = k.confrelid
                AND o.attnum = k.confkey[array_position(k.conkey, c.attnum)]
            WHERE k.conrelid = t.oid AND k.contype = 'f' ORDER BY k.oid LIMIT 1),
        '/* ' || col_description(t.oid, c.attnum) || ' */'
    ), ', ' ORDER BY c.attnum) || ')' || coalesce(' -- ' || obj_description(t.oid, 'pg_class'), '')
    FROM pg_class t
    JOIN pg_namespace s ON s.oid = t.relnamespace
    JOIN pg_attribute c ON c.attrelid = t.oid AND c.attnum > 0 AND NOT c.attisdropped
    WHERE t.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT t.relispartition
        AND s.nspname !~ '^(pg_|information_schema$)'
        AND has_schema_privilege(s.oid, 'USAGE') AND has_column_privilege(t.oid, c.attnum, 'SELECT')
    GROUP BY t.oid ORDER BY 1
"""


def select(database: Database, sql: str, values: Sequence[Any], most: int) -> Rows:
    with _reading(database) as connection:
        # DECLARE takes nothing but a query. It is sent by the extended protocol, which takes only one statement.
        cursor = psycopg.RawServerCursor(connection, "answer")
        for kind in psycopg.postgres.types:
            for oid in (kind.array_oid,) if kind.name in _PARSED else (kind.array_oid, kind.oid):
                cursor.adapters.register_loader(oid, TextLoader)
        with cursor:
            cursor.execute(sql, values or None)
            _limit_time(connection, database)
            return [column.name for column in cursor.description or ()], iter(cursor.fetchmany(most))


def tables(database: Database) -> tuple[str, list[tuple[str, str]]]:
    with _reading(database) as connection:
        return f"PostgreSQL {connection.info.server_version // 10_000}", connection.execute(_TABLES).fetchall()


@contextlib.contextmanager
def _reading(database: Database) -> Iterator[psycopg.Connection[Any]]:
    with contextlib.closing(_connect(database.url, database.fence)) as connection:
        connection.read_only = True
        try:
            _limit_time(connection, database)
            # After a first query, PostgreSQL refuses to make the transaction read-write.
            if connection.execute(_IS_MIGHTY).fetchall()[0][0]:
                raise ErrandError(_MIGHTY)
            connection.execute(_SETTINGS, [database.timezone])
            yield connection
        except psycopg.Error as error:
            raise ErrandError(_explained(error)) from None


def _connect(url: str, fence: Fence | None) -> psycopg.Connection[Any]:
    try:
        plain = re.sub(r"^[\w+]+", "postgresql", url)
        plain = _fenced(plain, fence) if fence else plain
        return psycopg.connect(plain, client_encoding="UTF8", fallback_application_name="antiphon")
    except OSError as error:
        cause = str(error) if isinstance(error, PrivateAddressError) else "it did not answer"
        raise ErrandError(f"the database cannot be opened: {cause}") from None
    except (psycopg.Error, ValueError) as error:  # Its words name the host and the role, and may quote the URL.
        otherwise = "it did not answer" if isinstance(error, psycopg.OperationalError) else "its `url` is malformed"
        cause = next((cause for signs, cause in _CAUSES.items() if re.search(signs, str(error))), otherwise)
        raise ErrandError(f"the database cannot be opened: {cause}") from None


def _fenced(url: str, fence: Fence) -> str:
    """Pinned to the addresses that were judged, and without the passwords, certificates and tickets of the host."""
    for name in [name for name in os.environ if name.startswith("PG")]:
        del os.environ[name]  # This process ends with the query.
    given = conninfo_to_dict(url)
    options = {"passfile": f"{os.devnull}/none", "sslcertmode": "disable", "gssencmode": "disable"}
    options["require_auth"] = "!gss,!sspi"
    if not (host := str(given["host"])).startswith("/"):
        addresses = fence.look_up(host, int(given.get("port") or 5432))
        options |= {"host": ",".join([host] * len(addresses)), "hostaddr": ",".join(addresses)}
    return make_conninfo(url, **options)


def _limit_time(connection: psycopg.Connection[Any], database: Database) -> None:
    """Killing this process would leave the query running, so PostgreSQL itself stops it, and a little sooner."""
    milliseconds = max(1, round(0.95 * (database.until - time.time()) * 1000))
    connection.execute("SELECT pg_catalog.set_config('statement_timeout', %s, true)", [str(milliseconds)])


def _explained(error: psycopg.Error) -> str:
    if isinstance(error, psycopg.errors.QueryCanceled):
        return TOO_SLOW
    if not (said := error.diag.message_primary):
        if "memory" in str(error):
            raise MemoryError
        return "the connection was lost" if isinstance(error, psycopg.OperationalError) else str(error)
    unfit = psycopg.errors.SyntaxError, psycopg.errors.FeatureNotSupported, psycopg.errors.ReadOnlySqlTransaction
    parts = said[:500], error.diag.message_hint, ONLY_SELECT if isinstance(error, unfit) else None
    return "; ".join(filter(None, parts))
