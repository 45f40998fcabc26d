name: errands
start: counting
models:
  default: {base_url: "${OUTSIDE}/v1", model: scripted}
steps:
  counting: {save: runs, value: "{{ (saved or 0) + 1 }}", next: choosing}
  choosing:
    branch:
      - {when: "trigger.input == 'pay'", next: paying}
      - {when: "trigger.input == 'count'", next: total}
    next: writer
  paying: {tool: pay, args: {number: "9"}}
  total: {load: runs}
agents:
  writer: {goal: Write, query: "{{ trigger.input }}"}
tools:
  pay:
    http: {url: "http://127.0.0.1:${OUTSIDE_PORT}/tools/pay", method: POST}
    parameters: {type: object, properties: {number: {type: string}}}
    confirm: {by: operator, expires_s: 31536000}
