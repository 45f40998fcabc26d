"""The fault benchmark runs, and its verdict finds each broken promise."""

import dataclasses
import subprocess
import sys

import pytest

from bench.faults.record import Decision, Execution, Record, answer_to
from bench.faults.verdict import breaches
from tests.programs import require, unavailable

PAID = {"ref": "m1", "amount": 5}


def faultless():
    said = {"seq": 1, "type": "user", "id": "m1", "text": "m1: pay"}
    events = [
        said,
        {"seq": 2, "type": "tool", "call": "c", "status": "done"},
        {"seq": 3, "type": "agent", "text": answer_to("m1"), "interrupted": False},
    ]
    run = {"channel": "run", "ended": True, "events": []}
    return Record(
        frames=[("talk", dict(said))],
        messages=[("talk", "m1")],
        decisions={"c": Decision(PAID, True, at=1)},
        executions=[Execution("c", "pay", PAID, at=2)],
        runs={"m2": {"run"}},
        ticks_owed=[2],
        sessions={
            "talk": {"channel": "web", "trigger": {}, "events": events},
            "run": run | {"trigger": {"type": "api", "input": {"ref": "m2"}}},
            "tick": run | {"trigger": {"type": "schedule", "time": "1970-01-01T00:00:02Z"}},
        },
    )


def events(record):
    return record.sessions["talk"]["events"]


@pytest.mark.parametrize(
    ("spoil", "breach"),
    [
        (lambda record: events(record).pop(0), "lost"),
        (lambda record: events(record).append(events(record)[0]), "stored 2 times"),
        (lambda record: events(record).pop(), "answered 0 times"),
        (lambda record: events(record).append(events(record)[-1]), "answered 2 times"),
        (lambda record: record.executions.append(dataclasses.replace(record.executions[0], call="d")), "run 2 times"),
        (lambda record: record.decisions.clear(), "run unconfirmed"),
        (lambda record: record.decisions.update(c=Decision(PAID, False, at=1)), "run unconfirmed"),
        (lambda record: record.decisions.update(c=Decision(PAID, True, at=3)), "run unconfirmed"),
        (lambda record: record.decisions.update(c=Decision(PAID | {"amount": 6}, True, at=1)), "run with other"),
        (lambda record: record.executions.clear(), "logged as done, wrongly"),
        (lambda record: events(record)[1].update(status="failed"), "run, but logged as failed"),
        (lambda record: record.sessions["run"].update(ended=False), "not ended"),
        (lambda record: record.sessions.update(twin=record.sessions["run"]), "not one run"),
        (lambda record: record.sessions.update(twin=record.sessions["tick"]), "fired 2 times"),
        (lambda record: record.ticks_owed.append(4), "fired 0 times"),
    ],
)
def test_the_verdict_finds_a_broken_promise(spoil, breach):
    record = faultless()
    assert breaches(record) == []

    spoil(record)

    assert breaches(record)[0].startswith(breach)


def test_a_tick_that_came_after_the_logs_were_read_is_no_breach():
    record = faultless()
    record.executions.append(Execution("late", "tick", {"ref": "later"}, at=4))

    assert (len(breaches(record)), breaches(dataclasses.replace(record, read_at=3))) == (1, [])


def test_a_server_on_sqlite_comes_through_a_full_disk_and_a_kill():
    if subprocess.run([require("unshare"), "--map-root-user", "--mount", "true"], check=False).returncode:
        unavailable("This machine allows no mount namespace")
    command = [sys.executable, "-m", "bench.faults", "sqlite", "--rounds=1", "--every=1"]

    done = subprocess.run(command, capture_output=True, text=True, check=False)

    assert done.returncode == 0, done.stdout + done.stderr
    assert "Pick-up after full disk: 1 times" in done.stdout
