"""How people reach an app: WebSocket, WebRTC and Twilio."""
