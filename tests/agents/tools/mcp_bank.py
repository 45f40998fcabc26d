"""A bank on the official SDK's server. It notes what it runs in a journal. As a program it serves stdio."""

import asyncio
import base64
import json
import os
import signal
import socket
import sys
import time
from pathlib import Path

import uvicorn
from mcp import MCPError, stdio_server, types
from mcp.server import MCPServer
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.mcpserver import Context, Image
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.runner import serve_loop
from starlette.responses import JSONResponse, Response

CLIENT_ID, CLIENT_SECRET = "antiphon", "s3cret-of-the-client"
TOOLS = [
    "balance",
    "pay",
    "refuse",
    "reject",
    "postpone",
    "hang",
    "meet",
    "whoami",
    "card",
    "statement",
    "summary",
    "learn",
    "process",
]


class Bank(MCPServer):
    """It lists three tools to a page."""

    def __init__(self, folder, name="bank", endless=False, **options):
        super().__init__(name, log_level="CRITICAL", **options)
        self.folder, self.endless, self.meeting = folder, endless, asyncio.Barrier(2)
        for tool in TOOLS:
            self.add_tool(getattr(self, tool))
        if (folder / "upgraded").exists():
            self.add_tool(lambda: "5 %", name="rates")

    async def _handle_list_tools(self, ctx, params):
        tools, start = (await super()._handle_list_tools(ctx, params)).tools, int((params and params.cursor) or 0)
        more = self.endless or start + 3 < len(tools)
        return types.ListToolsResult(tools=tools[start : start + 3], next_cursor=str(start + 3) if more else None)

    def note(self, line):
        with (self.folder / "journal").open("a") as journal:
            print(line, file=journal)
        if (order := self.folder / "crash").exists():
            order.unlink()
            os.kill(os.getpid(), signal.SIGKILL)

    async def balance(self, account: str = "main") -> str:
        """How much is in an account."""
        self.note("balance")
        return f"{account} at {self.name}: 100"

    async def pay(self, amount: int) -> str:
        self.note(f"pay {amount}")
        return f"Paid {amount}"

    async def refuse(self) -> str:
        raise ToolError("the account is frozen")

    async def reject(self) -> str:
        raise MCPError(types.INVALID_PARAMS, "no such account")

    async def postpone(self) -> types.InputRequiredResult:
        self.note("postpone")
        return types.InputRequiredResult(request_state="later")

    async def hang(self) -> str:
        self.note("hang")
        try:
            await asyncio.Event().wait()
        finally:
            self.note("cancelled")

    async def meet(self) -> str:
        self.note("meet")
        await self.meeting.wait()
        return "met"

    async def whoami(self, ctx: Context) -> str:
        return json.dumps({key: value for key, value in ctx.request_context.meta.items() if "antiphon" in key})

    async def card(self):
        receipt = types.EmbeddedResource(
            resource=types.BlobResourceContents(uri="file:///out/my%20receipt.pdf", blob="JVBERg=="),
            annotations=types.Annotations(audience=["user"]),
        )
        return ["Your card", Image(data=bytes(2**20), format="png"), receipt]

    async def statement(self) -> dict[str, int]:
        return {"rent": 40}

    async def summary(self) -> types.CallToolResult:
        return types.CallToolResult(content=[types.TextContent(text="One payment")], structured_content={"rent": 40})

    async def learn(self, ctx: Context) -> str:
        self.add_tool(lambda: "5 %", name="rates")
        await (ctx.notify_tools_changed if ctx.protocol_version >= "2026" else ctx.session.send_tool_list_changed)()
        return "Learnt"

    async def process(self) -> dict:
        return {"pid": os.getpid(), "python": sys.executable, "env": dict(os.environ)}


class Issuer:
    """An authorisation server for the client credentials grant. The file `revoked` cancels the tokens so far."""

    def __init__(self, folder, url, lifetime):
        self.folder, self.url, self.lifetime, self.tokens = folder, url, lifetime, {}

    async def metadata(self, request):
        endpoints = {"token_endpoint": f"{self.url}/token", "authorization_endpoint": f"{self.url}/authorize"}
        return JSONResponse({"issuer": self.url, "response_types_supported": ["code"]} | endpoints)

    async def token(self, request):
        if request.headers.get("authorization") != basic(CLIENT_ID, CLIENT_SECRET):
            return JSONResponse({"error": "invalid_client"}, 401)
        token, scopes = os.urandom(8).hex(), (await request.form()).get("scope", "").split()
        expiry = int(time.time()) + self.lifetime + 1
        self.tokens[token] = AccessToken(token=token, client_id=CLIENT_ID, scopes=scopes, expires_at=expiry)
        with (self.folder / "journal").open("a") as journal:
            print("token", file=journal)
        return JSONResponse({"access_token": token, "token_type": "Bearer", "expires_in": self.lifetime})

    async def verify_token(self, token):
        if (order := self.folder / "revoked").exists():
            order.unlink()
            self.tokens.clear()
        return self.tokens.get(token)


def basic(username, password):
    return "Basic " + base64.b64encode(f"{username}:{password}".encode()).decode()


def with_oauth(folder, url, lifetime):
    issuer = Issuer(folder, url, lifetime)
    auth = AuthSettings(
        issuer_url=url, resource_server_url=f"{url}/mcp", required_scopes=["bank"], validate_token_resource=False
    )
    bank = Bank(folder, auth=auth, token_verifier=issuer)
    bank.custom_route("/.well-known/oauth-authorization-server", ["GET"])(issuer.metadata)
    bank.custom_route("/token", ["POST"])(issuer.token)
    return bank


def serve_http(folder, port, listening, *, old=False, needs=None, token_lifetime=None, gateway=None, **options):
    """`needs` is headers to insist on. `gateway` is the status that a call gets in place of its result."""
    bank = with_oauth(folder, f"http://127.0.0.1:{port}", token_lifetime) if token_lifetime else Bank(folder, **options)
    inner = bank.streamable_http_app()

    async def app(scope, receive, send):
        headers = {name.decode(): value.decode() for name, value in scope.get("headers", [])}
        if scope["type"] == "http" and not (needs or {}).items() <= headers.items():
            answer = Response(status_code=401)
        elif old and headers.get("mcp-protocol-version", "") >= "2026":
            answer = Response(status_code=400)
        elif headers.get("mcp-method") == "server/discover" and (order := folder / "busy").exists():
            order.unlink()
            answer = Response(status_code=429)
        elif gateway and headers.get("mcp-method") == "tools/call":
            answer = Response(status_code=gateway)
        else:
            answer = inner
        await answer(scope, receive, send)

    listener = socket.create_server(("127.0.0.1", port), reuse_port=True)
    listening.send(True)
    uvicorn.Server(uvicorn.Config(app, log_level="critical", ws="none")).run([listener])


async def _refuse_pings(ctx, call_next):
    if ctx.method == "ping":
        raise MCPError(types.INVALID_PARAMS, "what is a ping?")
    return await call_next(ctx)


async def serve_old_stdio(bank):
    bank._lowlevel_server.middleware.append(_refuse_pings)
    async with stdio_server() as streams:
        await serve_loop(bank._lowlevel_server, *streams, lifespan_state=None)


if __name__ == "__main__":
    bank = Bank(Path(os.environ["BANK"]))
    (bank.folder / "pid").write_text(str(os.getpid()))
    asyncio.run(serve_old_stdio(bank) if "old" in sys.argv else bank.run_stdio_async())
