"""What a client leaves on one release, and what it then expects of a later one. Add to it, and change nothing."""

from datetime import UTC, date, datetime, timedelta

FILE = bytes(range(200, 256))
OWNER = {"email": "owner@example.com", "password": "the owner's made-up password"}
CONSOLE = {"Antiphon-Console": "1"}
OPENED = {"addresses": ["127.0.0.1"], "variables": ["OUTSIDE"]}
"""`console` in server.yaml."""


async def begin_conversations(client):
    document = b"# Returns\n\nYou may return a bicycle within 30 days."
    await client.api("POST", "/apps/shop/knowledge/handbook/documents?name=rules.md&wait=true", data=document)

    async with client.socket() as send:
        [ready] = (await send("hello"))["ready"]
        file = await client.api("POST", f"/sessions/{ready['session']}/files?name=scan.bin", data=FILE)
        await send("message", id="m1", text="Can I return it? Привет", files=[file["id"]])
        [question] = (await send("message", id="m2", text="Call block_card for 1234"))["confirmation"]

    session = (await client.api("POST", "/apps/shop/sessions", {"user": {"id": "42"}}))["id"]
    reply = await client.api("POST", f"/sessions/{session}/messages", {"text": "Call refund for 7"})
    return {
        "web": {"session": ready["session"], "token": ready["token"], "file": file["id"], "call": question["call"]},
        "api": {"session": session, "call": reply["confirmations"][0]["call"]},
        "signing_keys": await client.api("GET", "/jwks.json"),
        "day": str(datetime.now(UTC).date()),
    }


async def carry_on_conversations(client, outside, kept):
    for session, transcript in kept["transcripts"].items():
        assert _as_far_as(transcript, await client.api("GET", f"/sessions/{session}")) == transcript

    day = date.fromisoformat(kept["day"])
    usage = await client.api("GET", f"/usage?app=shop&since={day - timedelta(1)}&until={day}")
    assert usage["totals"]["input_tokens"] == kept["input_tokens"]

    by_words = await client.api("POST", "/apps/shop/knowledge/handbook/search", {"query": "Bicycles"})
    assert [each["document"] for each in by_words["passages"]] == ["rules.md"]

    web = kept["web"]
    assert await client.api("GET", f"/sessions/{web['session']}/files/{web['file']}") == FILE
    async with client.socket() as send:
        replayed = await send("hello", session=web["session"], token=web["token"], after=0)
        assert [each["id"] for each in replayed["user"]] == ["m1", "m2"]
        confirmed = await send("confirm", call=web["call"], approve=True)
        assert [each["status"] for each in confirmed["tool"]] == ["running", "done"]
        [answer] = (await send("message", id="m3", text="May I send back my purchase?"))["agent"]
        assert (answer["text"], [each["document"] for each in answer["sources"]]) == ("Answer 3.", ["rules.md"])

    api = kept["api"]
    assert api["call"] in [each["call"] for each in (await client.api("GET", "/approvals"))["approvals"]]
    assert (await client.api("POST", f"/approvals/{api['call']}", {"approve": True}))["status"] == "approved"
    await client.until(f"/sessions/{api['session']}", lambda t: any(e.get("status") == "done" for e in t["events"]))
    assert await client.api("GET", "/jwks.json") == kept["signing_keys"]
    assert outside.tool_calls == [("block_card", {"number": "1234"}), ("refund", {"number": "7", "customer": "42"})]


async def begin_runs(client, outside):
    """One waits for an operator, one is cut off in mid-step, and one is queued behind that."""
    await client.run(waiting := await client.submit("pay"), "waiting")
    outside.stalls = True
    running = await client.submit("Slowly")
    await outside.stalled.wait()
    await client.run(queued := await client.submit("Next"), "queued")
    return {"waiting": waiting, "running": running, "queued": queued}


async def carry_on_runs(client, outside, kept):
    assert [(await client.run(kept[run], "done"))["output"] for run in ("running", "queued")] == ["Answer 1."] * 2
    assert await client.submit("pay") == kept["waiting"]
    call = (await client.run(kept["waiting"], "waiting"))["confirmation"]["call"]
    await client.api("POST", f"/runs/{kept['waiting']}/resume", {"call": call, "approve": True})
    assert (await client.run(kept["waiting"], "done"))["output"] == {"receipt": "R1"}
    assert [each for each in outside.tool_calls if each[0] == "pay"] == [("pay", {"number": "9"})]
    assert (await client.run(await client.submit("count"), "done"))["output"] == 4


async def begin_chat(client, outside):
    assert await outside.write_to_bot(1, "Hello") == "Answer 1."
    return (await client.api("GET", "/sessions?app=bot"))["sessions"][0]["id"]


async def carry_on_chat(client, outside, session):
    assert await outside.write_to_bot(2, "And again") == "Answer 2."
    assert [each["id"] for each in (await client.api("GET", "/sessions?app=bot"))["sessions"]] == [session]


async def begin_console(client, link):
    await client.api("POST", "/sign-in/link", OWNER | {"token": link.rpartition("/")[2]}, headers=CONSOLE)
    await client.api("PUT", "/variables/MODEL_KEY", {"value": "a-secret-variable"})
    price = {"input": 1, "output": 2}
    model = {"base_url": "${OUTSIDE}/v1", "model": "keyed", "api_key": "${MODEL_KEY}", "price": price}
    app = {"name": "made", "models": {"default": model}, "agents": {"clerk": {"goal": "Help", "dialogue": True}}}
    await client.api("POST", "/apps", {"definition": app | {"greeting": "The first."}})
    session = (await client.api("POST", "/apps/made/sessions", {}))["id"]
    await client.api("POST", f"/sessions/{session}/messages", {"text": "Hello"})
    await client.api("PUT", "/apps/made", {"definition": app | {"greeting": "The second."}, "after": 1})
    await client.api("POST", "/plans", {"name": "small", "currency": "USD", "monthly_limit": "10"})
    await client.api("POST", "/companies", {"name": "acme", "title": "Acme", "admin": "admin@example.com"})
    await client.api("PUT", "/companies/acme/plan", {"plan": "small"})
    key = await client.api("POST", "/keys", {"name": "Site", "scopes": ["read", "talk"]})
    return {"session": session, "key": key["key"]}


async def carry_on_console(client, kept):
    await client.api("POST", "/sign-in", OWNER, headers=CONSOLE)
    versions = await client.api("GET", "/apps/made/versions", headers=CONSOLE)
    assert [each["number"] for each in versions["versions"]] == [2, 1]

    own = {"Authorization": f"Bearer {kept['key']}"}
    reply = await client.api("POST", f"/sessions/{kept['session']}/messages", {"text": "Again"}, headers=own)
    assert reply["text"] == "Answer 2. a-secret-variable"
    assert (await client.api("POST", "/apps/made/sessions", {}, headers=own))["text"] == "The second."
    await client.api("POST", "/apps/made/versions/1/restore", {})
    assert (await client.api("POST", "/apps/made/sessions", {}, headers=own))["text"] == "The first."

    [plan] = (await client.api("GET", "/plans"))["plans"]
    assert (plan["monthly_limit"], plan["companies"]) == ("10", ["acme"])


def _as_far_as(old, new):
    """`new` without the fields that `old` lacks, which a client ignores."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: _as_far_as(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(_as_far_as, old, new))
    return new
