// A made-up voice, for a visitor who has no recording at hand.
import { RATE } from "./format.js";

// The first three resonances, in Hz, of the vowels in "ah", "ee", "oo" and "eh".
const VOWELS = [
  [730, 1090, 2440],
  [270, 2290, 3010],
  [300, 870, 2240],
  [530, 1840, 2480],
];

/** A second of silence, a second of four syllables with a falling pitch, and a second of silence. */
export function madeUpVoice() {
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
