"""A client may go at any moment, and that is not the server's fault to log."""

import socket
import struct

from yarl import URL

from tests.apps import shop
from tests.client import eventually

HANDSHAKE = (
    b"GET /apps/shop/ws HTTP/1.1\r\nHost: shop\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: MDEyMzQ1Njc4OWFiY2RlZg==\r\n\r\n"
)
PING = b"\x89\x80\0\0\0\0"


def send_and_reset(client, data):
    """It blocks, so the server reads that only once the client has gone."""
    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    client.sendall(data)
    client.close()


async def test_a_client_that_leaves_in_its_handshake_is_not_logged(serve, caplog):
    running = await serve(shop())

    send_and_reset(socket.create_connection(("127.0.0.1", URL(running.url).port)), HANDSHAKE)

    await (await running.connect()).ask("Hello")
    assert "Traceback" not in caplog.text


async def test_a_client_that_leaves_before_its_pong_is_not_logged(serve, caplog):
    running = await serve(shop())
    (client := socket.create_connection(("127.0.0.1", URL(running.url).port))).sendall(HANDSHAKE)
    await eventually(lambda: running.server._sockets.count)

    send_and_reset(client, PING * 2)

    await eventually(lambda: not running.server._sockets.count)
    assert "Traceback" not in caplog.text
