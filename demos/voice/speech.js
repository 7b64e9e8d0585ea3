// From each frame's chance to stretches of speech.
import { FRAME_SECONDS } from "./format.js";

// Speech starts above one chance and goes on above a lower one. A shorter pause than this is part of it.
const START = 0.5;
const GO_ON = 0.35;
const PAUSE_SECONDS = 0.2;

/** @typedef {{ start: number, end: number }} Stretch In seconds. */

/** A recording so far. */
export class Track {
  /** @type {import("./format.js").Frame[]} */
  frames = [];
  /** @type {Stretch[]} */
  stretches = [];

  get seconds() {
    return this.frames.length * FRAME_SECONDS;
  }

  get isSpeaking() {
    return this.seconds - (this.stretches.at(-1)?.end ?? -Infinity) < PAUSE_SECONDS;
  }

  /** @param {import("./format.js").Frame} frame */
  add(frame) {
    const { seconds: start, isSpeaking, stretches } = this;
    this.frames.push(frame);
    if (frame.chance < (isSpeaking ? GO_ON : START)) return;
    if (isSpeaking) stretches[stretches.length - 1].end = this.seconds;
    else stretches.push({ start, end: this.seconds });
  }
}
