import { element, figure, find, inBytes, inMilliseconds, latestOnly, onFiles, onProgress, say } from "../page.js";
import { clock, drawChart } from "./chart.js";
import { detectIn, listen } from "./detect.js";
import { RATE } from "./format.js";
import { fetchFiles } from "./model/index.js";
import { Player } from "./player.js";
import { madeUpVoice } from "./sample.js";
import { Track } from "./speech.js";

const LIVE_SECONDS = 10;
// A browser decodes a whole file into memory.
const MOST_FILE_BYTES = 100e6;

const canvas = find("chart", HTMLCanvasElement);
const list = find("stretches", HTMLElement);
const microphone = find("microphone", HTMLButtonElement);
const playButton = find("play", HTMLButtonElement);
const files = fetchFiles({ onProgress });
const player = new Player();
const inTurn = latestOnly();
let track = new Track();
/** @type {AudioBuffer | undefined} */
let recording;
/** @type {(() => void) | undefined} */
let stopListening;
let frameRequest = 0;

/** @param {import("./speech.js").Stretch} [stretch] */
function play(stretch) {
  if (recording) player.play(recording, stretch?.start, stretch?.end);
  draw();
}

function listStretches() {
  // Only the last one that is listed can have grown.
  const first = Math.max(list.childElementCount - 1, 0);
  track.stretches.slice(first).forEach((stretch, i) => {
    const button =
      list.children[first + i] ?? element("button", { disabled: !recording, onclick: () => play(stretch) });
    const text = `${clock(stretch.start, 1)} – ${clock(stretch.end, 1)}`;
    if (button.textContent !== text) button.textContent = text;
    if (!button.isConnected) list.append(button);
  });
}

function draw() {
  const to = recording?.duration ?? Math.max(track.seconds, LIVE_SECONDS);
  drawChart(canvas, track, { from: recording ? 0 : to - LIVE_SECONDS, to, cursor: player.position });
  listStretches();
  find("speaking", HTMLElement).hidden = !(stopListening && track.isSpeaking);
  microphone.textContent = stopListening ? "Stop listening" : "Use the microphone";
  playButton.textContent = player.isPlaying ? "Stop" : "Play";
  playButton.hidden = !recording;
  cancelAnimationFrame(frameRequest);
  if (stopListening || player.isPlaying) frameRequest = requestAnimationFrame(draw);
}

function halt() {
  stopListening?.();
  stopListening = undefined;
  player.stop();
}

/**
 * @param {Track} shown
 * @param {AudioBuffer} [buffer]
 */
function show(shown, buffer) {
  [track, recording] = [shown, buffer];
  list.replaceChildren();
  draw();
}

function summary() {
  const speech = track.stretches.reduce((sum, { start, end }) => sum + end - start, 0);
  return `${figure(speech)} s of speech in ${figure(track.seconds)} s`;
}

/**
 * @param {string} name
 * @param {AudioBuffer} buffer
 */
async function analyse(name, buffer) {
  halt();
  const loaded = await files;
  say(`Listening to ${name}`);
  const found = new Track();
  const start = performance.now();
  await detectIn(buffer, loaded, found);
  show(found, buffer);
  say(`${name}: ${summary()}, found in ${inMilliseconds(performance.now() - start)}.`);
}

async function toggleMicrophone() {
  const wasListening = Boolean(stopListening);
  halt();
  if (wasListening) {
    draw();
    return say(`Heard ${summary()}.`);
  }
  const live = new Track();
  stopListening = await listen(await files, live);
  show(live);
  say("Listening. Say something, then try clapping or typing.");
}

/** @param {File} file */
async function open(file) {
  if (file.size > MOST_FILE_BYTES) throw new Error(`${file.name} is over this demo's ${inBytes(MOST_FILE_BYTES)}.`);
  const buffer = await new OfflineAudioContext(1, 1, RATE).decodeAudioData(await file.arrayBuffer()).catch(() => {
    throw new Error(`${file.name} is not audio that this browser can decode. Try a WAV, MP3 or FLAC file.`);
  });
  await analyse(file.name, buffer);
}

microphone.onclick = () => inTurn(toggleMicrophone);
playButton.onclick = () => (player.isPlaying ? player.stop() : play());
canvas.onclick = ({ offsetX }) =>
  recording && play({ start: (offsetX / canvas.clientWidth) * recording.duration, end: recording.duration });
onFiles(([file]) => inTurn(() => open(file)));
new ResizeObserver(draw).observe(canvas);

const samples = madeUpVoice();
const sample = new AudioBuffer({ length: samples.length, sampleRate: RATE });
sample.copyToChannel(samples, 0);
inTurn(() => analyse("A synthetic voice", sample));
