"""An MCP server on standard input and output, with made-up exchange rates."""

from typing import Literal

from mcp.server import MCPServer

RATES = {"EUR": "1.17 euros", "USD": "1.27 US dollars", "JPY": "191 yen", "CHF": "1.12 Swiss francs"}

server = MCPServer("rates", log_level="WARNING")


@server.tool()
def exchange_rate(currency: Literal["EUR", "USD", "JPY", "CHF"]) -> str:
    """Look up today's rate for a foreign currency."""
    return f"One pound buys {RATES[currency]}."


if __name__ == "__main__":
    server.run()
