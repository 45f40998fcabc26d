name: shop
greeting: Hello.
models:
  default: {base_url: "${OUTSIDE}/v1", model: scripted}
knowledge:
  handbook:
    embeddings: {base_url: "${OUTSIDE}/v1", model: scripted}
agents:
  clerk: {goal: Help, dialogue: true, tools: [block_card, refund], knowledge: [handbook]}
tools:
  block_card:
    http: {url: "http://127.0.0.1:${OUTSIDE_PORT}/tools/block_card", method: POST}
    parameters: {type: object, properties: {number: {type: string}}}
    confirm: {text: "Block card {{ args.number }}?", expires_s: 31536000}
  refund:
    http: {url: "http://127.0.0.1:${OUTSIDE_PORT}/tools/refund", method: POST}
    parameters: {type: object, properties: {number: {type: string}}}
    bind: {customer: "{{ user.id }}"}
    confirm: {by: operator, expires_s: 31536000}
