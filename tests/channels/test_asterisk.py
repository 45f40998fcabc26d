"""What is particular to Asterisk: its dialplans, and a connection that anything could be at the end of."""

import asyncio
import contextlib
import socket
import uuid

import pytest
from pydantic import ValidationError

from antiphon import Server
from antiphon.agents.errors import AntiphonError
from antiphon.channels.asterisk import audiosocket
from antiphon.channels.asterisk.line import AsteriskLine
from antiphon.channels.telephone import rejoining
from antiphon.voice.line import Played
from tests.channels.fake_asterisk import SECRET, SHORT, FakeAsterisk, frame
from tests.channels.office import DESK, STORY, Office
from tests.client import eventually

UNANNOUNCED = {"channel": {"secret": None}}
HELLO = frame(0x01, uuid.uuid4().bytes)


@pytest.fixture
async def pbx():
    async with FakeAsterisk() as fake:
        yield fake


@pytest.fixture
def office(serve, pbx):
    return Office(serve, pbx)


async def exchange(pbx, sent):
    """All that comes back, until the server closes the connection."""
    reader, writer = await asyncio.open_connection("127.0.0.1", pbx.port)
    with contextlib.closing(writer), contextlib.suppress(ConnectionError):
        writer.write(sent)
        return await reader.read()
    return b""


async def test_the_short_dialplan_takes_several_calls_with_one_uuid_but_cannot_transfer(office, pbx):
    await office.open(**UNANNOUNCED)
    pbx.dialplan = SHORT
    calls = [await office.connected(), await office.connected()]

    await eventually(lambda: calls[0].frames > 5)
    assert not calls[0].heard
    calls[0].press("7#")
    await office.told("cannot be transferred")
    for call in calls:
        call.press("9#")

    assert await office.outcomes() == ["end_call"] * 2


async def test_with_the_short_dialplan_a_full_server_sounds_a_busy_tone_and_hangs_up(office, pbx):
    await office.open(lines=0, **UNANNOUNCED)
    pbx.dialplan = SHORT

    await (call := pbx.ring()).ended()

    assert (call.heard_s, call.pitch in (480, 620)) == (pytest.approx(1.5), True)
    assert await office.sessions() == []


async def test_a_mark_comes_once_its_audio_has_gone_out_and_a_clear_drops_the_rest():
    line, frames, sound = AsteriskLine(None, announced=False), [], b"\x01" * 320

    class Connection:
        read = asyncio.Event().wait

        def write(self, kind, payload=b""):
            frames.append(payload)
            if len(frames) == 5:
                line.clear()
                line.mark("after")

    carrying = asyncio.create_task(line.carry(Connection()))
    await line.joined.wait()
    for name in ("heard", "cleared"):
        line.play(sound * 3)
        line.mark(name)

    assert await line.receive() == Played("heard")
    assert frames.count(sound) >= 3
    assert await line.receive() == Played("after")
    await eventually(lambda: len(frames) > 6)
    assert set(frames[5:]) == {bytes(320)}
    carrying.cancel()
    await asyncio.wait([carrying])


async def test_the_dialplan_chooses_among_apps_that_each_have_a_secret(office, pbx, db):
    shop, config = office.app(greeting="Hello."), {"asterisk": {"port": pbx.port}}
    bank, unguarded = shop.model_copy(update={"name": "bank"}), office.app(**UNANNOUNCED)

    async with Server([bank, unguarded], db=db, config=config) as server:
        with pytest.raises(AntiphonError, match="`shop` needs a `secret`"):
            await server.listen(port=0)
    async with Server([shop, bank], db=db, config=config, api_key="key") as server:
        pbx.root = await server.listen(port=0)
        call = pbx.ring(app="bank")
        await eventually(lambda: call.heard)
        async with pbx.http.get(f"{pbx.root}/api/v1/sessions", headers={"Authorization": "Bearer key"}) as response:
            assert [each["app"] for each in (await response.json())["sessions"]] == ["bank"]


@pytest.mark.parametrize(
    ("settings", "keys", "need"),
    [({}, ["transfers.desk"], "a number"), (UNANNOUNCED, ["transfers.sales", "transfers.desk"], "`secret`")],
)
async def test_a_transfer_that_cannot_work_is_named_at_the_start(office, caplog, settings, keys, need):
    await office.open(**settings)

    warnings = [each for each in caplog.messages if "will always fail" in each]
    assert [each.split("`")[1] for each in warnings] == [f"phone.{key}" for key in keys]
    assert all(need in each for each in warnings)


async def test_a_port_that_is_taken_is_named(office, pbx):
    with socket.create_server(("127.0.0.1", pbx.port)), pytest.raises(AntiphonError, match=f"Asterisk on .*{pbx.port}"):
        await office.open()


async def test_a_wrong_secret_gets_a_busy_signal_and_reaches_no_log(office, pbx, caplog):
    await office.open()
    pbx.secret = f"{SECRET}0"

    assert await pbx.ring().ended() == ["busy"]
    assert "lacks the `secret`" in caplog.text
    assert SECRET not in caplog.text


def test_a_secret_that_a_dialplan_would_misread_is_refused(office):
    with pytest.raises(ValidationError, match="letters and digits"):
        office.app(channel={"secret": f"{SECRET}&a,b"})


async def test_a_uuid_works_once_and_only_if_it_was_given_out(office, pbx):
    await office.open(greeting="Hello.")
    call = await office.connected()
    await eventually(lambda: call.heard)
    used = frame(0x01, uuid.UUID(pbx.replies[0].removeprefix("talk,")).bytes)

    assert [await exchange(pbx, used), await exchange(pbx, HELLO)] == [b"", b""]

    call.press("9#")
    assert await office.outcomes() == ["end_call"]


async def test_an_address_that_is_not_allowed_is_refused(office, pbx, caplog):
    await office.open(host={"allow": ["127.0.0.2"]}, **UNANNOUNCED)

    assert await exchange(pbx, HELLO) == b""
    assert "asterisk.allow" in caplog.text
    assert await office.sessions() == []


async def test_neither_a_callers_name_nor_an_address_gets_into_the_dialplan(office, pbx):
    await office.open(lines=1, phone={"overflow": DESK})
    call = await office.connected(caller="+1555&after=x;${SHELL(true)}0100")

    call.press("8#")
    await office.told("cannot be transferred")
    assert await pbx.ring().ended() == ["busy"]
    call.hang_up()

    assert [each["user"] for each in await office.sessions()] == [{"phone": "+15550100"}]


async def test_an_old_asterisk_that_drops_a_transfer_is_named_in_the_log(office, pbx, caplog):
    await office.open()
    pbx.old = True

    (await office.connected()).press("7#")

    assert await office.outcomes() == ["hung_up"]
    assert "before Asterisk 20.14" in caplog.text


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        (b"", "no frame for"),
        (b"GET / HTTP/1.1\r\n\r\n", "no frame for"),
        (frame(0x01, b"short"), "not a UUID"),
        (frame(0x10, bytes(16)), "not a UUID"),
        (HELLO + frame(0x10, bytes(320))[:100], "no frame for"),
        (HELLO + frame(0x42, b"new") + frame(0x03, b"\xff\xfe") + frame(0x10, b"odd"), "odd number"),
        (HELLO + frame(0x12, bytes(640)), "8 kHz"),
        (HELLO + frame(0xFF, b"\x04"), "error (04)"),
        (HELLO + frame(0x10, bytes(64_000)) * 10, "faster than speech"),
        (HELLO + frame(0x03, b"x") * 20_000, "faster than speech"),
    ],
    ids=range(10),
)
async def test_a_faulty_peer_is_dropped_with_its_cause(office, pbx, caplog, monkeypatch, sent, cause):
    if cause == "no frame for":
        monkeypatch.setattr(audiosocket, "_SILENCE_S" if sent.startswith(HELLO) else "_UUID_S", 0.1)
    await office.open(**UNANNOUNCED)

    await exchange(pbx, sent)

    assert set(await office.outcomes()) <= {"hung_up"}
    assert cause in caplog.text
    assert "ERROR" not in caplog.text


async def test_a_peer_that_stops_reading_is_dropped(office, pbx, caplog, monkeypatch):
    monkeypatch.setattr("antiphon.channels.asterisk.line._FRAME_S", 0.001)
    await office.open(greeting=STORY, **UNANNOUNCED)

    with socket.socket() as peer:
        peer.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        peer.connect(("127.0.0.1", pbx.port))
        peer.sendall(HELLO)
        await eventually(lambda: "stopped reading" in caplog.text)

    assert set(await office.outcomes()) <= {"hung_up"}


async def test_a_call_that_is_announced_and_never_comes_is_forgotten(office, pbx, monkeypatch):
    monkeypatch.setattr(rejoining, "TICKET_S", 0.1)
    await office.open()
    async with pbx.http.post(f"{pbx.root}/apps/shop/asterisk/1.1", data={"secret": SECRET}) as response:
        ticket = uuid.UUID((await response.text()).removeprefix("talk,"))

    await office.is_idle()

    assert await exchange(pbx, frame(0x01, ticket.bytes)) == b""
