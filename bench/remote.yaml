# For the `load` trial alone: these endpoints are scripted, and neither hear nor say any words.
name: bench
language: en
models:
  default: {base_url: "${BENCH_MODEL_URL}", model: scripted}
speech:
  stt: {base_url: "${BENCH_MODEL_URL}", model: whisper}
  tts: {base_url: "${BENCH_MODEL_URL}", model: scripted, voice: hiss}
agents:
  barista: {goal: Take coffee orders, dialogue: true}
channels:
  twilio: {account_sid: AC00000000000000000000000000000000, auth_token: rig-auth-token}
