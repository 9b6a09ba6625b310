const sounds = new Map();
let context, limiter;

export function knows(id) {
  return sounds.has(id);
}

export function learn(id, samples, sampleRate) {
  const buffer = new AudioBuffer({ length: samples.length, sampleRate });
  buffer.copyToChannel(samples, 0);
  sounds.set(id, { buffer, startedAt: -Infinity });
}

// Starts a sound, unless it has started in the last `gap` seconds.
export function play(id, gain, gap) {
  const [sound, now] = [sounds.get(id), performance.now() / 1000];
  // Sounds from before the first click would pile up, and all come at once.
  if (navigator.userActivation?.hasBeenActive === false || now < sound.startedAt + gap) return;
  sound.startedAt = now;
  if (!context) {
    context = new AudioContext();
    limiter = new DynamicsCompressorNode(context, { threshold: -3, knee: 0, ratio: 20 });
    limiter.connect(context.destination);
  }
  context.resume();
  const source = new AudioBufferSourceNode(context, { buffer: sound.buffer });
  source.connect(new GainNode(context, { gain })).connect(limiter);
  source.start();
}
