// Runs the model on the audio thread. It says "ready", reports each frame, and echoes what it is sent.
import { FRAME, RATE } from "./format.js";
import { load } from "./model/index.js";

class Detector extends AudioWorkletProcessor {
  /** @type {import("./model/index.js").Model | undefined} */
  #model;
  #inputs = { samples: { data: new Float32Array(FRAME), dims: [FRAME] } };
  #outputs = { chance: { data: new Float32Array(1), dims: [1] } };
  #report = { chance: 0, peak: 0 };
  #filled = 0;
  #sum = 0;
  #covered = 0;

  /** @param {AudioWorkletNodeOptions} options */
  constructor({ processorOptions }) {
    super();
    this.port.onmessage = ({ data }) => this.port.postMessage(data);
    load(processorOptions).then(
      (model) => {
        this.#model = model;
        this.port.postMessage("ready");
      },
      (error) => this.port.postMessage(error.message),
    );
  }

  /** @param {number} sample */
  #append(sample) {
    this.#inputs.samples.data[this.#filled++] = sample;
    this.#report.peak = Math.max(this.#report.peak, Math.abs(sample));
    if (this.#filled < FRAME) return;
    this.#model?.run(this.#inputs, this.#outputs);
    this.#report.chance = this.#outputs.chance.data[0];
    this.port.postMessage(this.#report);
    this.#filled = this.#report.peak = 0;
  }

  /** @param {Float32Array[][]} inputs */
  process(inputs) {
    const samples = inputs[0][0];
    // A microphone has its own rate, so each of the model's samples is the mean over its span of time.
    for (let i = 0; this.#model && i < samples?.length; i++) {
      let rest = RATE;
      while (this.#covered + rest >= sampleRate) {
        const part = sampleRate - this.#covered;
        this.#append((this.#sum + part * samples[i]) / sampleRate);
        rest -= part;
        this.#sum = this.#covered = 0;
      }
      this.#sum += rest * samples[i];
      this.#covered += rest;
    }
    return true;
  }
}

registerProcessor("detector", Detector);
