// Feeds the worklet from a microphone or a recording.
import { RATE } from "./format.js";

/**
 * @import { Track } from "./speech.js"
 * @typedef {{ wasm: Uint8Array, weights: Uint8Array }} Files
 */

/**
 * Gives the node once its model has loaded, and a way to wait for all the frames that it has sent.
 * @param {BaseAudioContext} context
 * @param {Files} files
 * @param {Track} track
 */
async function startDetector(context, files, track) {
  if (!context.audioWorklet) throw new Error("A browser allows an AudioWorklet only on HTTPS or localhost.");
  await context.audioWorklet.addModule("processor.js");
  const node = new AudioWorkletNode(context, "detector", {
    processorOptions: files,
    channelCount: 1,
    channelCountMode: "explicit",
  });
  const nextWord = () =>
    new Promise((resolve) => {
      node.port.onmessage = ({ data }) => (typeof data === "string" ? resolve(data) : track.add(data));
    });
  const word = await nextWord();
  if (word !== "ready") throw new Error(word);
  node.connect(context.destination);
  const flush = () => {
    node.port.postMessage("flush");
    return nextWord();
  };
  return { node, flush };
}

/**
 * Runs as fast as the device can.
 * @param {AudioBuffer} buffer
 * @param {Files} files
 * @param {Track} track
 */
export async function detectIn(buffer, files, track) {
  const context = new OfflineAudioContext(1, buffer.length, RATE);
  const { node, flush } = await startDetector(context, files, track);
  const source = new AudioBufferSourceNode(context, { buffer });
  source.connect(node);
  source.start();
  await context.startRendering();
  await flush();
}

/**
 * Gives the way to stop.
 * @param {Files} files
 * @param {Track} track
 */
export async function listen(files, track) {
  const context = new AudioContext();
  try {
    const { node } = await startDetector(context, files, track);
    const stream = await navigator.mediaDevices.getUserMedia({ audio: true }).catch(({ message }) => {
      throw new Error(`The microphone is not available (${message}). You can open a recording instead.`);
    });
    context.createMediaStreamSource(stream).connect(node);
    context.resume();
    return () => {
      for (const source of stream.getTracks()) source.stop();
      context.close();
    };
  } catch (error) {
    context.close();
    throw error;
  }
}
