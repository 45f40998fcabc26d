/** Lets a test hear what the page plays, from an audio element or from an audio graph. */

const AUDIBLE = 0.05;

/** `heard` resolves to "webrtc" or "graph", whichever first carries sound to the speaker. */
window.heard = new Promise((resolve) => {
  const connect = AudioNode.prototype.connect;

  function listen(source, name, playing) {
    const analyser = connect.call(source, new AnalyserNode(source.context, { fftSize: 8192 }));
    const samples = new Float32Array(analyser.fftSize);
    setInterval(() => {
      analyser.getFloatTimeDomainData(samples);
      if (playing() && samples.some((sample) => sample > AUDIBLE)) resolve(name);
    }, 50);
  }

  AudioNode.prototype.connect = function (target, ...rest) {
    if (target instanceof AudioDestinationNode) listen(this, "graph", () => true);
    return connect.call(this, target, ...rest);
  };

  const source = Object.getOwnPropertyDescriptor(HTMLMediaElement.prototype, "srcObject");
  Object.defineProperty(HTMLMediaElement.prototype, "srcObject", {
    ...source,
    set(stream) {
      source.set.call(this, stream);
      if (stream) listen(new AudioContext().createMediaStreamSource(stream), "webrtc", () => !this.paused && !this.muted);
    },
  });
});
