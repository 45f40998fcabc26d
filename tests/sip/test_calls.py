"""A call's course and each way in which it can end, as a bare peer sees them."""

import asyncio
import gc
import os
import signal
from asyncio.subprocess import PIPE
from pathlib import Path

import pytest

from antiphon.channels.sip import calls
from antiphon.channels.telephone.switchboard import Switchboard
from tests.ports import free_port
from tests.programs import require
from tests.sip.office import AGENT_HZ, CALLER, NUMBER, OVERFLOW, hears, sales, seconds_of, sip_process, tone
from tests.sip.waiting import until


async def test_keys_come_by_info_too(office, bare):
    await office.open()
    caller = await bare()
    await caller.call(NUMBER)

    for key in "55*#":
        caller.request("INFO", f"Signal={key}\r\nDuration=160\r\n", {"Content-Type": "application/dtmf-relay"})
        assert (await caller.next()).kind == 200

    await office.told("[Keys pressed: 55*]")


@pytest.mark.parametrize("direction", ["sendonly", "inactive"])
async def test_a_reply_waits_out_a_hold_in_which_nothing_is_sent(office, bare, direction):
    greeting = "Welcome to the shop, where everything is for sale. " * 2
    await office.open(host={"media_timeout_s": 2}, greeting=greeting)
    caller = await bare()
    await caller.call(NUMBER)
    await hears(caller)

    await caller.offer(direction)
    caller.line.muted = True
    await caller.line.until(caller.line.now + 3500)
    assert seconds_of(AGENT_HZ, caller.heard()) < len(greeting) / 40 - 0.5
    caller.line.muted = False
    await caller.offer("sendrecv")

    await hears(caller, seconds=len(greeting) / 40 - 0.4)
    await caller.line.press("9#")
    assert await office.outcomes() == ["end_call"]


async def test_a_refresh_of_the_session_neither_cuts_nor_repeats_a_reply(office, bare):
    greeting = "Welcome to the shop, where everything is for sale and nothing is dear."
    await office.open(greeting=greeting)
    caller = await bare()
    await caller.call(NUMBER)

    for seconds in (0.2, 0.5, 0.8):
        await hears(caller, seconds=seconds)
        await caller.offer("sendrecv")
    await hears(caller, seconds=len(greeting) / 40 - 0.2)
    await caller.line.silence(caller.line.now, 300)

    assert sum(caller.line.audible) / 50 == pytest.approx(len(greeting) / 40, abs=0.1)


async def test_the_codec_changes_in_mid_call(office, bare):
    await office.open()
    caller = await bare()
    caller.line.muted = True
    await caller.call(NUMBER, body=caller.sdp().replace("AVP 0", "AVP 9"))

    await caller.offer("sendrecv")
    caller.line.muted = False
    caller.line.speak(office.ears.audio("Can you hear me?"))

    await office.told("Can you hear me?")
    await hears(caller)


async def test_a_caller_makes_its_offer_only_in_the_ack(office, bare):
    await office.open()
    caller = await bare()

    assert await caller.call(NUMBER, body="") == 200
    caller.line.speak(office.ears.audio("Can you hear me?"))

    await office.told("Can you hear me?")
    await hears(caller)


async def test_speech_and_keys_survive_packets_that_are_lost_or_out_of_order(office, bare):
    async def transmit(ulaw):
        """Of every ten, two come after the next one, and one never."""
        packets.append(line.next_audio(ulaw))
        for back in {0: (), 1: (1, 2), 4: (), 5: (1, 2), 7: ()}.get((len(packets) - 1) % 10, (1,)):
            line.rtp.sendto(packets[-back], line.far_end)

    await office.open()
    caller, packets = await bare(), []
    await caller.call(NUMBER)
    (line := caller.line).transmit = transmit

    line.speak(office.ears.audio("Can you hear me?", seconds=1))
    await office.told("Can you hear me?")
    for key in "33#":
        for packet in line.key_packets(key)[1:-1]:
            line.rtp.sendto(packet, line.far_end)
        await line.until(line.now + 100)

    await office.told("[Keys pressed: 33]")


async def test_a_peer_that_vanishes_is_noticed(office, bare):
    await office.open(host={"media_timeout_s": 1})
    caller = await bare()
    caller.line.muted = True
    await caller.call(NUMBER)

    await caller.next("BYE")

    assert await office.outcomes() == ["hung_up"]


async def test_a_caller_gives_up_while_it_rings(office, bare, monkeypatch):
    async def admits(*_):
        return await gone.wait()

    gone = asyncio.Event()
    monkeypatch.setattr(Switchboard, "admits", admits)
    await office.open()
    idle, caller = office.load(), await bare()
    caller.address_to(NUMBER)
    caller.request("INVITE", caller.sdp())
    await caller.next(180)

    caller.request("CANCEL", same_branch=True)
    await caller.next(487)
    gone.set()

    await office.is_back_to(idle)
    assert await office.sessions() == []


@pytest.mark.parametrize("state", ["speaking", "on hold", "referred", "bridging"])
async def test_a_caller_hangs_up(office, bare, state):
    caller, colleague = await bare(), await bare()
    await office.open({"server": colleague.address}, phone=sales())
    idle = office.load()
    await caller.call(NUMBER)
    await caller.line.press("6#" if state in ("speaking", "on hold") else "7#")
    await hears(caller, seconds=0.1)
    if state == "on hold":
        await caller.offer("sendonly")
    elif state == "referred":
        caller.respond(await caller.next("REFER"), 202)
    elif state == "bridging":
        caller.respond(await caller.next("REFER"), 405)
        colleague.respond(await colleague.next("INVITE"), 180)
        await hears(caller, 425)

    assert await caller.hang_up() == 200

    assert await office.outcomes() == ["hung_up"]
    if state == "bridging":
        await colleague.next("CANCEL")
    await office.is_back_to(idle | {"tasks": idle["tasks"] + 2})  # The peer has two.


async def test_a_full_server_is_busy(office, bare):
    await office.open(lines=0)

    assert await (await bare()).call(NUMBER) == 486


async def test_the_last_line_is_kept_for_a_caller_whose_answer_is_not_yet_acknowledged(office, bare):
    await office.open(lines=1, greeting="Welcome to the shop.")
    first, second = await bare(), await bare()
    first.address_to(NUMBER)
    first.request("INVITE", first.sdp())
    answer = await first.next(200)

    assert await second.call(NUMBER) == 486

    first._dialog["To"] = answer["To"]
    first._connect(answer)
    first.request("ACK")
    await hears(first)
    await first.hang_up()
    await office.ended()
    assert await second.call(NUMBER) == 200


async def test_a_full_server_forwards_as_many_calls_as_it_may_for_as_long_as_it_may(office, bare):
    caller, trunk = await bare(), await bare()
    host = {"bridges": 1, "bridge_s": 3}
    await office.open({"server": trunk.address}, lines=0, phone={"overflow": OVERFLOW}, host=host)

    calling = asyncio.create_task(caller.call(NUMBER))
    trunk.respond(await trunk.next("INVITE"), 486)
    assert await calling == 486
    calling = asyncio.create_task(caller.call(NUMBER))
    trunk.accept(invite := await trunk.next("INVITE"))
    assert await calling == 200
    caller.line.speak(tone(1000))
    assert await (await bare()).call(NUMBER) == 486

    await hears(trunk, 1000)
    await caller.next("BYE")
    await trunk.next("BYE")
    assert invite.text.startswith(f"INVITE sip:{OVERFLOW}@")
    assert await office.sessions() == []


async def test_a_colleague_at_an_address_of_their_own_can_hang_up_but_not_call(office, bare):
    caller, colleague = await bare(), await bare("127.0.0.9")
    await office.open({"transfer": "bridge"}, phone=sales(f"sip:desk@{colleague.address}"))
    await caller.call(NUMBER)
    await caller.line.press("7#")
    colleague.accept(await colleague.next("INVITE"))
    assert await office.outcomes() == ["transferred"]

    assert await colleague.hang_up() == 200

    await caller.next("BYE")
    assert "REFER" not in [packet.kind for packet in caller.received]
    assert await colleague.call(NUMBER) == 403


async def test_a_server_that_stops_ends_its_calls_and_its_attempts(office, bare):
    caller, trunk = await bare(), await bare()
    await office.open({"server": trunk.address})
    await caller.call(NUMBER)
    await office.place(CALLER)
    trunk.respond(await trunk.next("INVITE"), 180)

    await office.close()

    await caller.next("BYE")
    await trunk.next("CANCEL")
    assert sip_process() is None


@pytest.mark.parametrize(("blow", "fate"), [(signal.SIGKILL, "crashed"), (signal.SIGSTOP, "hung")])
async def test_a_failure_of_the_stack_ends_only_its_calls(office, pbx, phone, caplog, monkeypatch, blow, fate):
    monkeypatch.setattr(calls, "_HUNG_S", 4)
    await pbx.start()
    await office.open(pbx.account | {"numbers": [NUMBER]})
    await office.ready()
    first, second = await phone(), await phone()
    await first.call(f"sip:{NUMBER}@{pbx.address}")
    first.command("sndcode 6#")
    await hears(first)

    os.kill(int(sip_process().name), blow)

    assert await office.outcomes() == ["hung_up"]
    await until(lambda: pbx.log.count("REGISTER") >= 2)
    await office.ready()
    await second.call(f"sip:{NUMBER}@{pbx.address}")
    second.command("sndcode 9#")
    assert await office.outcomes(2) == ["hung_up", "end_call"]
    assert f"The SIP process {fate}" in caplog.text


async def test_fifty_calls_leave_nothing_behind(office, tmp_path):
    def own_load():
        gc.collect()  # PyAV's resamplers keep their threads until then.
        held = [os.path.realpath(each) for each in Path("/proc/self/fd").iterdir()]
        return sum("antiphon.db" not in each for each in held), len(list(Path("/proc/self/task").iterdir()))

    await office.open(greeting="Hello, this is the shop.")
    idle, (descriptors, threads) = office.load(), own_load()

    options = f"-sn uac -m 50 -l 50 -r 25 -d 3000 -rtp_echo -nostdin -timeout 90 -s {NUMBER} 127.0.0.1:{office.port}"
    options += f" -i 127.0.0.1 -mi 127.0.0.1 -ci 127.0.0.1 -p {free_port()} -mp {free_port()} -cp {free_port()}"
    sipp = await asyncio.create_subprocess_exec(require("sipp"), *options.split(), cwd=tmp_path, stdout=PIPE)
    printed, _ = await sipp.communicate()

    assert sipp.returncode == 0, printed.decode()
    sessions = await office.ended(50)
    assert {each["outcome"] for each in sessions} == {"hung_up"}
    await office.is_back_to(idle)
    await until(lambda: own_load()[0] <= descriptors, lambda: (descriptors, own_load()))
    assert own_load()[1] <= threads + 10  # Its pools have grown.
