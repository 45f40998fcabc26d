name: bot
models:
  default: {base_url: "${OUTSIDE}/v1", model: scripted}
agents:
  clerk: {goal: Help, dialogue: true}
channels:
  telegram: {token: "1:made-up", api_base: "${OUTSIDE}", gather_ms: 0, fresh_after_s: null}
