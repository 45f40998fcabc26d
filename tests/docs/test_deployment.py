"""The files in `deploy` fit the server and each other."""

import asyncio
import re

import pytest
from ruamel.yaml import YAML

from antiphon import Server
from antiphon.server.config import ServerConfig
from antiphon.server.given import read_config
from tests.apps import ask, shop
from tests.docs.manual import ROOT

SERVICES = YAML(typ="safe").load(ROOT / "deploy/compose.yaml")["services"]


@pytest.mark.parametrize("name", ["one", "two"])
def test_a_node_of_the_compose_file_has_its_ports_published_and_time_to_drain(name, monkeypatch):
    node = SERVICES[name]
    monkeypatch.setenv("PUBLIC_ADDRESS", "203.0.113.7")
    monkeypatch.setenv("WEBRTC_PORTS", node["environment"]["WEBRTC_PORTS"])

    config = read_config(ROOT / "deploy/server.yaml")

    assert node["ports"] == [f"{config.webrtc.ports}:{config.webrtc.ports}/udp"]
    assert int(node["stop_grace_period"].removesuffix("s")) >= config.drain_s + 30
    assert f" {name}:8080" in (ROOT / "deploy/Caddyfile").read_text()


def test_the_systemd_unit_outwaits_the_default_drain():
    [seconds] = re.findall(r"TimeoutStopSec=(\d+)", (ROOT / "deploy/antiphon.service").read_text())

    assert int(seconds) >= ServerConfig().drain_s + 30


@pytest.mark.parametrize("db", ["postgresql"], indirect=True)
async def test_conversations_share_as_few_connections_as_the_host_allows(db):
    async with Server([shop()], db=db, config={"limits": {"database_connections": 2}}) as server:
        sessions = await asyncio.gather(*(server.session("shop") for _ in range(8)))
        await asyncio.gather(*(ask(session, "Hello") for session in sessions))

        pool = server._archive.store.engine.pool
        assert pool.checkedin() + pool.checkedout() == 2
