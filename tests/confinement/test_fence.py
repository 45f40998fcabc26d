"""Each client obeys the fence as it connects. Every address here leads to a server that the test has started."""

import asyncio
import contextlib
import socket
import struct
from types import SimpleNamespace

import pytest

from antiphon.agents.app.carriers import Twilio
from antiphon.agents.app.messengers import WhatsApp
from antiphon.agents.app.tools import Mcp
from antiphon.agents.app.triggers import Imap
from antiphon.agents.errors import AntiphonError
from antiphon.agents.knowledge.embeddings.endpoint import EndpointEmbedder
from antiphon.agents.tools.builtins.calling import errand
from antiphon.agents.tools.builtins.errands.databases import Database
from antiphon.agents.tools.http import shared_client
from antiphon.agents.tools.mcp_connection import Connection
from antiphon.agents.tools.protocol import ToolError
from antiphon.channels.messengers.client import LaterError
from antiphon.channels.messengers.whatsapp.number import Number
from antiphon.channels.twilio import rest
from antiphon.server.background.mail.mailbox import Mailbox, MailError
from antiphon.server.confinement.allowed import Allowed
from tests.background.dovecot import running_dovecot
from tests.confinement.listeners import listening

REFUSED = "private address.*console.addresses"


def fence_with(*addresses):
    return Allowed(addresses=list(addresses)).fence


def behind(fence, settings):
    settings._fence = fence
    return settings


async def test_a_name_is_looked_up_once_and_no_proxy_is_used(monkeypatch):
    async with listening() as crm, listening() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        monkeypatch.delenv("NO_PROXY", raising=False)
        monkeypatch.delenv("no_proxy", raising=False)
        names, look_up = [], socket.getaddrinfo

        def answer(host, *arguments, **options):
            names.append(host)
            return look_up("127.0.0.1", *arguments, **options)

        monkeypatch.setattr(socket, "getaddrinfo", answer)
        async with shared_client(fence_with(f"crm.test:{crm.port}")) as client:
            await client.get(f"http://crm.test:{crm.port}/")
    assert (names, crm.requests[0].host, proxy.requests) == (["crm.test"], f"crm.test:{crm.port}", [])


async def test_an_endpoint_gets_none_of_the_hosts_openai_settings_and_cannot_redirect_past_the_fence(monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "hush")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: hush\nAuthorization: hush")
    async with listening() as inner, listening(status=307, headers={"Location": inner.url}) as outer:
        embedder = EndpointEmbedder(outer.url, "any", "ours", None, fence_with(outer.address))
        with pytest.raises(AntiphonError, match=REFUSED):
            await embedder.questions(["Hello"])
        await embedder.close()
    (request,) = outer.requests
    assert (request.headers["Authorization"], inner.requests) == ("Bearer ours", [])
    assert "hush" not in str(request.headers)


async def test_an_mcp_server_cannot_lead_oauth_past_the_fence(tmp_path):
    async with listening() as inner:
        challenge = {"WWW-Authenticate": f'Bearer resource_metadata="{inner.url}/metadata"'}
        async with listening(status=401, headers=challenge) as outer:
            auth = {"issuer": inner.url, "client_id": "a", "client_secret": "b"}
            settings, causes = behind(fence_with(outer.address), Mcp(url=outer.url, auth=auth)), []
            await Connection(settings, tmp_path, print, causes.append).task
    assert outer.requests
    assert causes
    assert not inner.requests


async def test_whatsapps_media_lookup_cannot_lead_past_the_fence():
    async with listening() as inner, listening(json={"url": inner.url}) as outer:
        settings = WhatsApp(phone_number_id="1", token="t", app_secret="s", verify_token="v", api_base=outer.url)
        number = Number(behind(fence_with(outer.address), settings))
        with pytest.raises(LaterError, match=REFUSED):
            await number.fetch(SimpleNamespace(id="1"), 100)
        await number.close()
    assert (len(outer.requests), inner.requests) == (1, [])


async def test_twilios_api_is_fenced():
    async with listening(json={"sid": "CA1"}) as twilio:
        account = Twilio(account_sid="AC1", auth_token="t", api_base=twilio.url)
        with pytest.raises(rest.RefusedError, match="PrivateAddress"):
            await rest.request(behind(fence_with(), account), "CA1")
        assert not twilio.requests
        assert (await rest.request(behind(fence_with(twilio.address), account), "CA1")).sid == "CA1"


async def test_mail_is_read_over_tls_only_from_a_listed_server(tmp_path):
    with running_dovecot() as new_inbox:
        inbox = new_inbox()
        for way in ({}, {"tls": "starttls", "port": inbox.dovecot.port}):
            settings = Imap(**inbox.settings | way)
            with pytest.raises(MailError, match=REFUSED):
                await Mailbox(behind(fence_with(), settings), tmp_path).__aenter__()
            async with Mailbox(behind(fence_with("127.0.0.1"), settings), tmp_path) as mailbox:
                assert (await mailbox.look())[1] == 0


async def test_postgresql_is_fenced_and_gets_none_of_the_hosts_passwords(tmp_path, monkeypatch):
    heard = []

    async def ask_for_password(reader, writer):
        with contextlib.closing(writer), contextlib.suppress(ConnectionError):
            heard.append(await reader.read(1000))
            writer.write(b"R" + struct.pack("!ii", 8, 3))
            heard.append(await reader.read(1000))

    (passwords := tmp_path / ".pgpass").write_text("*:*:*:*:hush\n")
    passwords.chmod(0o600)
    for name, value in {"HOME": tmp_path, "PGPASSFILE": passwords, "PGPASSWORD": "hush", "PGAPPNAME": "hush"}.items():
        monkeypatch.setenv(name, str(value))
    async with await asyncio.start_server(ask_for_password, "127.0.0.1") as server:
        port = server.sockets[0].getsockname()[1]

        async def describe(fence):
            database = Database(f"postgresql://clerk@localhost:{port}/a?sslmode=disable", tmp_path, "UTC", 0, fence)
            await errand("databases:describe", {"database": database}, asyncio.get_running_loop().time() + 60)

        with pytest.raises(ToolError, match=REFUSED):
            await describe(fence_with())
        assert not heard
        with pytest.raises(ToolError, match="password"):
            await describe(fence_with(f"127.0.0.1:{port}"))
    assert b"clerk" in heard[0]
    assert b"hush" not in b"".join(heard)
