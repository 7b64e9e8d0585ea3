// Streams a made-up voice between two silences through Silero VAD: vad.mjs FOLDER.
import { pathToFileURL } from "node:url";

const RATE = 16000;
const FRAME = 512;
const CONTEXT = 64;
// The first three resonances, in Hz, of the vowels in "ah", "ee", "oo" and "eh".
const VOWELS = [
  [730, 1090, 2440],
  [270, 2290, 3010],
  [300, 870, 2240],
  [530, 1840, 2480],
];

/** A second of silence, a second of four syllables with a falling pitch, and a second of silence. */
function voice() {
  const samples = new Float32Array(3 * RATE);
  let phase = 0;
  for (let i = 0; i < RATE; i++) {
    const time = i / RATE;
    const pitch = 150 - 45 * time + 12 * Math.sin(8 * Math.PI * time);
    phase += (2 * Math.PI * pitch) / RATE;
    const loudness = 0.1 * Math.sqrt(Math.abs(Math.sin(4 * Math.PI * time)));
    for (let harmonic = 1; harmonic * pitch < 4000; harmonic++) {
      for (const resonance of VOWELS[Math.floor(4 * time)]) {
        const gain = 1 / Math.hypot(1, (harmonic * pitch - resonance) / 50) / Math.sqrt(harmonic);
        samples[RATE + i] += loudness * gain * Math.sin(harmonic * phase);
      }
    }
  }
  return samples;
}

const { load } = await import(pathToFileURL(`${process.argv[2]}/index.js`).href);
const model = await load();
const samples = voice();
const sr = { data: BigInt64Array.of(BigInt(RATE)), dims: [] };
let state = { data: new Float32Array(2 * 128), dims: [2, 1, 128] };
const chances = [];
for (let start = 0; start + CONTEXT + FRAME <= samples.length; start += FRAME) {
  const input = { data: samples.subarray(start, start + CONTEXT + FRAME), dims: [1, CONTEXT + FRAME] };
  const { output, stateN } = model.run({ input, state, sr });
  chances.push(output.data[0]);
  state = stateN;
}
model.dispose();

const seconds = (/** @type {number} */ frame) => ((frame * FRAME) / RATE).toFixed(2);
const isSpeech = (/** @type {number} */ chance) => chance > 0.5;
console.log(`chance of speech: ${chances.map((chance) => "▁▂▃▄▅▆▇█"[Math.round(7 * chance)]).join("")}`);
console.log(
  `speech from ${seconds(chances.findIndex(isSpeech))} s to ${seconds(chances.findLastIndex(isSpeech) + 1)} s; the voice lasts from 1 s to 2 s`,
);
