"""Answers WebRTC offers, and keeps each peer connection for as long as its call lasts."""

import asyncio
from typing import Any

import av
from aiohttp import web
from aiortc import RTCPeerConnection, RTCRtpTransceiver, RTCSessionDescription
from aiortc.codecs import get_encoder
from pydantic import BaseModel, Field

from antiphon.agents.errors import AntiphonError
from antiphon.agents.session import Session
from antiphon.agents.tasks import Tasks
from antiphon.channels import http
from antiphon.channels.door import Door
from antiphon.channels.served import Served
from antiphon.channels.webrtc.candidates import keep_to, peer_on
from antiphon.channels.webrtc.line import PeerLine
from antiphon.channels.webrtc.network import Network
from antiphon.channels.webrtc.reordering import Reordering
from antiphon.voice.engines import Engines

_MAX_SDP_CHARACTERS = 32_000
_CONNECT_S, _CLOSE_S = 15, 2


class _Offer(BaseModel):
    sdp: str = Field(max_length=_MAX_SDP_CHARACTERS)
    session: str | None = None
    token: str | None = None
    user_token: str | None = None


class Peers:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._tasks = Tasks()

    async def answer(self, request: web.Request, door: Door) -> web.StreamResponse:
        served, offer = door.served, await http.read_json(request, _Offer)
        token = offer.token or ""
        session = None if offer.session is None else await door.resume(offer.session, token, offer.user_token)
        door.admit_call(session)
        user = {} if session else door.admit(request, offer.user_token)

        peer, line = peer_on(self._network), PeerLine()
        try:
            await _negotiate(peer, line, offer.sdp, self._network)
            if session is None:
                session, token = await served.sessions.open("web", user)
            self._start_call(peer, line, served, session)
        except BaseException:
            await peer.close()
            raise
        return web.json_response(
            {"type": "answer", "sdp": peer.localDescription.sdp, "session": session.id, "token": token}
        )

    async def close(self) -> None:
        """Call this once the calls have been hung up. Cancelling would leave a peer half closed."""
        await self._tasks.close(grace_s=_CLOSE_S)

    def _start_call(self, peer: RTCPeerConnection, line: PeerLine, served: Served, session: Session) -> None:
        connected = asyncio.Event()

        @peer.on("connectionstatechange")
        def follow() -> None:
            if peer.connectionState == "connected":
                connected.set()
            elif peer.connectionState in ("failed", "closed"):
                line.hang_up()

        async def engines_once_connected() -> Engines:
            """The greeting must not play before the caller can hear it."""
            try:
                await asyncio.wait_for(connected.wait(), _CONNECT_S)
            except TimeoutError:
                raise AntiphonError("no_call", f"WebRTC did not connect in {_CONNECT_S} s; is UDP blocked?") from None
            return await served.engines()

        served.calls.start(session, line, engines_once_connected)
        self._tasks.start(self._keep(peer, line))

    async def _keep(self, peer: RTCPeerConnection, line: PeerLine) -> None:
        microphone = next(each.track for each in peer.getReceivers() if each.track and each.track.kind == "audio")
        listening = self._tasks.start(line.listen_to(microphone))
        listening.add_done_callback(lambda _: line.hang_up())
        try:
            await line.closed.wait()
        finally:
            listening.cancel()
            await peer.close()


async def _negotiate(peer: RTCPeerConnection, line: PeerLine, sdp: str, network: Network) -> None:
    try:
        await peer.setRemoteDescription(RTCSessionDescription(sdp, "offer"))
    except Exception as error:  # aiortc's parser raises whatever it happens to run into.
        cause = str(error) or type(error).__name__
        raise AntiphonError("bad_frame", f"`sdp` is not a valid offer: {cause}.") from None
    # Any other track would be decoded into a queue that nobody reads.
    if [(each.kind, bool(each.receiver.track)) for each in peer.getTransceivers()] != [("audio", True)]:
        raise AntiphonError("bad_frame", "The offer should send one audio track, and no other.")
    [receiver] = peer.getReceivers()
    Reordering().install(receiver)
    keep_to(network, receiver.transport.transport)
    peer.addTrack(line.track)
    await peer.setLocalDescription(await peer.createAnswer())
    _encode_without_threads(*peer.getTransceivers())


def _encode_without_threads(transceiver: RTCRtpTransceiver) -> None:
    """aiortc's own encoder would keep a thread for each core, long after its call, until the collector came for it."""
    encoder: Any = get_encoder(transceiver._codecs[0])
    own = encoder.resampler
    encoder.resampler = av.AudioResampler(own.format, own.layout, own.rate, own.frame_size, threads=1)
    encoder.reset = lambda: None  # The sender would undo that as it begins. It never has a second track.
    transceiver.sender._RTCRtpSender__encoder = encoder  # type: ignore[attr-defined]
