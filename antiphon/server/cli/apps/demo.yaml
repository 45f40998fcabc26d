name: demo
greeting: Hello! Type a question, or press the microphone and talk to me.

speech:
  stt: {model: openai/whisper-base}

agents:
  assistant:
    role: A friendly assistant in a spoken conversation
    instructions: Answer in one to three short sentences of plain text, without lists.
    dialogue: true
