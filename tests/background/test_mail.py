"""New mail starts runs, against a real Dovecot."""

import asyncio
import json
import logging
import threading

import pytest

from antiphon import Agent, Server
from antiphon.server.background.mail import mailbox, watch
from antiphon.server.background.mail.ledger import Ledger
from antiphon.server.background.mail.letter import read_letter
from antiphon.testing import ScriptedModel
from tests.apps import shop
from tests.background.dovecot import PASSWORD, mail, running_dovecot
from tests.background.triggered import echoing, triggers_in
from tests.client import eventually
from tests.command import serving
from tests.sip.waiting import until


@pytest.fixture(scope="module")
def new_inbox():
    with running_dovecot() as new_inbox:
        yield new_inbox


@pytest.fixture
def inbox(new_inbox, monkeypatch):
    monkeypatch.setattr(watch, "FIRST_PAUSE_S", 0.02)
    monkeypatch.setattr(watch, "REFUSED_PAUSE_S", 0.02)
    return new_inbox()


@pytest.fixture
def watching(serve, inbox, stored, no_worker):
    async def start(**settings):
        running = await serve(echoing(desk={"imap": inbox.settings | settings}))
        await has_looked(stored)
        return running

    return start


async def has_looked(stored):
    await until(lambda: stored("SELECT 1 FROM saved WHERE key = 'cursor'"))


async def subjects_until(last, inbox, stored):
    """Mail is taken in order, so once this message has its run, all before it have been dealt with."""
    inbox.deliver(mail(last))

    async def subjects():
        return last in (found := [each["subject"] for each in await triggers_in(stored)]) and found

    return (await until(subjects))[:-1]


def errors(caplog):
    return [each.getMessage() for each in caplog.records if each.levelno >= logging.ERROR]


@pytest.mark.parametrize("db", ["postgresql"], indirect=True)
async def test_an_agent_gets_a_new_message_with_its_files_and_the_mailbox_is_unchanged(api, inbox):
    model, message = ScriptedModel("Filed."), mail("Счёт 7", "Please pay.", Date="Tue, 05 Jan 2027 09:00:00 +0100")
    message.add_attachment("item,price\ntea,3\n", subtype="csv", filename="bill.csv")
    message.add_attachment(b"\0\xff", "application", "octet-stream", filename="../bill.csv")
    inbox.deliver(mail("Old"))
    api = await api(shop(model, agents={"clerk": Agent()}, triggers={"desk": {"imap": inbox.settings}}))
    await until(Ledger(api.running.server._archive, "shop", "desk").cursor)

    inbox.deliver(message)

    await eventually(lambda: model.requests)
    [session] = (await api("GET", "/sessions"))["sessions"]
    assert (await api.run(session["id"]))["output"] == "Filed."
    asked = model.requests[0].messages[-1]["content"]
    assert asked.startswith(
        "From: Ann Lee <ann@example.org>\nTo: desk@example.com\nDate: 2027-01-05T09:00:00+01:00\nSubject: Счёт 7\n\n"
        "Please pay."
    )
    assert "tea,3" in asked
    trigger = (await api("GET", f"/sessions/{session['id']}"))["trigger"]
    assert trigger.items() >= {"type": "email", "name": "desk", "message_id": message["Message-ID"]}.items()
    assert [each["name"] for each in trigger["attachments"]] == ["bill.csv", "bill (2).csv"]
    download = await api.request("GET", f"/sessions/{session['id']}/files/{trigger['attachments'][1]['id']}")
    assert await download.read() == b"\0\xff"
    assert (await inbox.doveadm("fetch", "flags", "all")).split() == ["flags:", r"\Recent"] * 2


async def test_each_message_runs_once_across_a_restart_a_cut_connection_and_a_renumbering(watching, inbox, stored):
    for old in (mail("Deleted"), mail("Old"), mail("Old", **{"Message-ID": None})):
        inbox.deliver(old)
    first = await watching()
    assert await subjects_until("One", inbox, stored) == []
    await first.stop()
    inbox.deliver(twice := mail("While down"))
    inbox.deliver(twice)
    for reading in ("21", "22"):
        inbox.deliver(mail("No id", reading, **{"Message-ID": None}))

    second = await watching()
    assert await subjects_until("Two", inbox, stored) == ["One", "While down", "No id", "No id"]
    await asyncio.to_thread(inbox.dovecot.stop)
    await asyncio.to_thread(inbox.dovecot.start)
    await subjects_until("Three", inbox, stored)
    await second.stop()
    await inbox.doveadm("expunge", "mailbox", "INBOX", "subject", "Deleted")
    inbox.deliver(mail("Before the restore"))
    await inbox.renumber()

    third = await watching()
    assert (await subjects_until("Four", inbox, stored))[4:] == ["Two", "Three", "Before the restore"]
    for [run] in await stored("SELECT id FROM sessions"):
        await third.server._archive.delete(run)
    await third.stop()
    await inbox.renumber()
    await watching()
    assert await subjects_until("Five", inbox, stored) == [], "not even if their runs have been deleted"


async def test_a_server_that_is_killed_in_a_backlog_loses_and_repeats_nothing(watching, inbox, stored, tmp_path):
    await (await watching()).stop()
    subjects = [f"Order {number}" for number in range(40)]
    for subject in subjects:
        (message := mail(subject)).add_attachment(subject, filename="order.txt")
        inbox.deliver(message)
    triggers = {"desk": {"imap": inbox.settings}, "hook": {"webhook": {"secret": "long" * 8}}}
    app = {"name": "shop", "steps": {"done": {"end": True}}, "triggers": triggers}
    (tmp_path / "app.yaml").write_text(json.dumps(app))

    async with serving("serve", folder=tmp_path) as (process, url):
        assert (await process.stdout.readline()).decode().endswith(f" {url}triggers/hook\n")
        await triggers_in(stored, 1)
    await watching()

    assert await subjects_until("Last", inbox, stored) == subjects
    assert await stored("SELECT count(*) FROM files") == [(len(subjects),)]


async def test_a_run_whose_mark_could_not_be_noted_is_not_repeated(watching, inbox, stored, monkeypatch):
    await watching()

    async def crash(*_):
        monkeypatch.setattr(Ledger, "note", note)
        raise OSError

    note = Ledger.note
    monkeypatch.setattr(Ledger, "note", crash)
    inbox.deliver(mail("One"))

    assert await subjects_until("Two", inbox, stored) == ["One"]


async def test_mail_that_is_too_large_or_unreadable_says_so_and_holds_up_no_other(watching, inbox, stored, monkeypatch):
    monkeypatch.setattr(watch, "FETCH_TRIES", 3)
    await (await watching()).stop()
    (large := mail("Large", "See the scan.")).add_attachment(b"x" * 50_000, "image", "tiff", filename="scan.tiff")
    inbox.deliver(large)
    inbox.deliver(mail("Locked"), mode=0)
    inbox.deliver(b"Subject: Odd\nContent-Type: text/plain; charset=klingon\n\nnuqneH")
    await watching(max_mb=0.01)

    assert await subjects_until("Fine", inbox, stored) == ["Large", "", "Odd"]
    large, locked, odd, fine = await triggers_in(stored)
    assert (large["text"], large["attachments"], "over 0.01 MB" in large["fault"]) == ("See the scan.", [], True)
    assert "UID 2" in locked["fault"]
    assert ("klingon" in odd["fault"], odd["attachments"][0]["name"], fine["fault"]) == (True, "original.eml", None)


@pytest.mark.parametrize("tls", ["starttls", "none"])
async def test_the_other_kinds_of_connection(watching, inbox, stored, tls):
    await watching(port=inbox.dovecot.port, tls=tls)

    def logins():
        return [line for line in (inbox.dovecot.folder / "log").read_text().splitlines() if f"=<{inbox.user}>" in line]

    await eventually(logins)  # Another process of Dovecot's writes the log.
    [login] = logins()
    assert (" TLS" in login) == (tls == "starttls")


async def test_a_password_and_a_folder_beyond_ascii(watching, new_inbox):
    await (abroad := new_inbox("abroad")).doveadm("mailbox create", "Счета 2027")

    await watching(**abroad.settings, folder="Счета 2027")


async def test_each_lasting_fault_is_logged_without_the_password(serve, inbox, caplog, no_worker):
    caplog.set_level(logging.DEBUG)
    faults = {
        "Check `username` and `password`": {"password": "wrong horse"},
        "self-signed certificate": {"ca_file": None},
        "self-signed": {"ca_file": None, "tls": "starttls", "port": inbox.dovecot.port},
        "Hostname mismatch": {"host": "localhost"},
        "`ca_file` cannot be read": {"ca_file": "absent.pem"},
        "doesn't exist": {"folder": "Absent"},
    }
    triggers = {f"t{number}": {"imap": inbox.settings | each} for number, each in enumerate(faults.values())}
    running = await serve(echoing(**triggers))
    await eventually(lambda: len(errors(caplog)) >= len(faults))
    await running.stop()

    for line, cause in zip(sorted(errors(caplog)), faults, strict=True):
        assert cause in line
    assert "wrong horse" not in caplog.text
    assert PASSWORD.split()[1].strip('"') not in caplog.text


async def test_a_silent_server_is_logged_once_and_keeps_no_thread(serve, inbox, caplog, no_worker, monkeypatch):
    monkeypatch.setattr(mailbox, "SILENCE_S", 0.05)
    calls = []
    async with await asyncio.start_server(lambda _, writer: calls.append(writer), "127.0.0.1", 0) as silent:
        running = await serve(echoing(desk={"imap": inbox.settings | {"port": silent.sockets[0].getsockname()[1]}}))
        await eventually(lambda: len(calls) > 2)
        await running.stop()
        for each in calls:
            each.close()

    assert ["did not answer in time" in line for line in errors(caplog)] == [True]
    await eventually(lambda: all(each.name != "mail" for each in threading.enumerate()))


async def test_a_server_that_does_not_listen_reads_no_mail(db, inbox, no_worker):
    async with Server([echoing(desk={"imap": inbox.settings})], db=db) as server:
        await server._home.runs.request("shop", None, None)

    assert f"<{inbox.user}>" not in (inbox.dovecot.folder / "log").read_text()


def test_html_becomes_readable_text():
    html = """<html><head><title>Shop</title><style>p {color: red}</style></head><body>
        <div style="display:none">Preview</div><p>Dear&nbsp;Zo&euml;,</p><p>Your <b>or</b>der:</p>
        <table><tr><td>Green tea</td><td>3 &euro;</td></tr><tr><td>Cup</td><td>5 &euro;</td></tr></table>
        <a href="https://example.com/7">Track it</a><script>track()</script>"""
    (message := mail("Order", " ")).add_alternative(html, subtype="html")

    assert [line for line in read_letter(bytes(message)).fields["text"].splitlines() if line] == [
        "Dear Zoë,",
        "Your order:",
        "Green tea | 3 €",
        "Cup | 5 €",
        "[Track it](https://example.com/7)",
    ]


def test_the_plain_version_is_preferred_and_text_after_a_file_is_kept():
    (message := mail("Photo", "Before.")).add_alternative("<p>In HTML.</p>", subtype="html")
    message.add_attachment(b"%PDF", "application", "pdf", disposition="inline")
    message.add_attachment("After.", disposition="inline")
    message.add_attachment(mail("Forwarded", "Inner."))

    letter = read_letter(bytes(message))

    assert letter.fields["text"] == "Before.\n\nAfter."
    assert [each.name for each in letter.files] == ["attachment.pdf", "attachment.eml"]
    assert b"Inner." in letter.files[1].content


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        (
            b"Content-Type: text/plain; charset=koi8-r\r\n\r\n\xe4\xc1\r\n\xce\xc5\xd4",
            {"text": "Да\nнет", "fault": None},
        ),
        (
            "From: Zoë <zoë@example.org>\nSubject: Café\n\nThé".encode(),
            {"from_name": "Zoë", "subject": "Café", "text": "Thé"},
        ),
        (b"Subject: =?utf-8?q?a=0AFrom:_boss?=\n\n", {"subject": "a From: boss"}),
        (
            b'To: "Lee, Ann" <a@example.org>,\n b@example.org\nCc: nobody:;\n\n',
            {"to": ["a@example.org", "b@example.org"], "cc": []},
        ),
        (b"From: a@\nTo: <\nDate: soon\nMessage-ID: <\n\nHi", {"from_name": "a@", "date": None, "text": "Hi"}),
        (
            b"\ncaf\xe9",
            {"fault": "Some of its text is not valid utf-8, and shows as \ufffd. The original is attached."},
        ),
        (
            b"Content-Type: multipart/mixed\n\nHi",
            {"fault": "Its parts could not be told apart. The original is attached."},
        ),
        (b"Content-Type: text/plain; charset=iso-8859-1\n\n\x80 5", {"text": "€ 5"}),
        (b"Content-Type: text/html\n\n" + b"<div>" * 300 + b"Deep</body></html><p>Footer", {"text": "Deep\n\nFooter"}),
        (b"Subject: Hi\nContent-Type: text/plain; a*\n\n", {"subject": "Hi"}),
        (b"Auto-Submitted: no\n\n", {"automatic": False}),
        (b"Auto-Submitted: auto-replied\n\n", {"automatic": True}),
        (b"Return-Path: <>\n\n", {"automatic": True}),
    ],
)
def test_mail_is_read_as_it_comes(raw, expected):
    fields = read_letter(raw).fields

    assert {name: fields[name] for name in expected} == expected
