name: line
models:
  default: {base_url: "${OUTSIDE}/v1", model: scripted}
speech:
  vad: {model: webrtc}
  stt: {base_url: "${OUTSIDE}/v1", model: scripted}
  tts: {base_url: "${OUTSIDE}/v1", model: scripted, voice: hiss}
agents:
  clerk: {goal: Help, dialogue: true}
channels:
  twilio: {account_sid: AC00000000000000000000000000000000, auth_token: rig-auth-token}
