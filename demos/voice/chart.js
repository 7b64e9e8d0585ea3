// Draws a waveform, with the speech in it and the model's chance over it.
import { FRAME_SECONDS } from "./format.js";

const MARGIN = 12;
const AXIS_HEIGHT = 22;
const TICK_SECONDS = [1, 2, 5, 10, 30, 60, 300, 600, 1800];
// Silence is not blown up to fill the height.
const LEAST_PEAK = 0.1;

/** @param {number} seconds */
export const clock = (seconds, digits = 0) => {
  const rounded = Number(seconds.toFixed(digits));
  return `${Math.floor(rounded / 60)}:${rounded % 60 < 10 ? "0" : ""}${(rounded % 60).toFixed(digits)}`;
};

/**
 * @param {HTMLCanvasElement} canvas
 * @param {import("./speech.js").Track} track
 * @param {{ from: number, to: number, cursor: number }} view In seconds.
 */
export function drawChart(canvas, { frames, stretches }, { from, to, cursor }) {
  const { clientWidth: width, clientHeight } = canvas;
  const height = clientHeight - AXIS_HEIGHT;
  Object.assign(canvas, { width: width * devicePixelRatio, height: clientHeight * devicePixelRatio });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  const use = (/** @type {string} */ colour) => (pen.fillStyle = pen.strokeStyle = style.getPropertyValue(colour));
  const xOf = (/** @type {number} */ time) => ((time - from) / (to - from)) * width;

  use("--tint");
  for (const { start, end } of stretches) pen.fillRect(xOf(start), 0, xOf(end) - xOf(start), height);

  // Each column of the waveform is at least two pixels wide.
  const step = Math.ceil((2 * (to - from)) / FRAME_SECONDS / width);
  const columns = [];
  for (let i = Math.floor(from / FRAME_SECONDS / step) * step; i < frames.length; i += step) {
    const part = frames.slice(i, i + step);
    const chance = part.reduce((sum, frame) => sum + frame.chance, 0) / part.length;
    columns.push({ x: xOf(i * FRAME_SECONDS), chance, peak: Math.max(...part.map(({ peak }) => peak)) });
  }
  const columnWidth = xOf(from + step * FRAME_SECONDS);
  const scale = (height - 4 * MARGIN) / Math.max(LEAST_PEAK, ...columns.map(({ peak }) => peak));
  use("--muted");
  for (const { x, peak } of columns) {
    pen.fillRect(x, (height - peak * scale - 1) / 2, 0.7 * columnWidth, peak * scale + 1);
  }

  pen.font = `12px ${style.fontFamily}`;
  const tick = TICK_SECONDS.find((seconds) => xOf(from + seconds) > 60) ?? to;
  for (let time = Math.ceil(from / tick) * tick; time < to; time += tick) {
    pen.fillRect(xOf(time), height, 1, 6);
    pen.fillText(clock(time), xOf(time) + 4, height + 16);
  }

  use("--accent");
  Object.assign(pen, { lineWidth: 1.5, lineJoin: "round" });
  for (const { x, chance } of columns)
    pen.lineTo(x + columnWidth / 2, height - MARGIN - chance * (height - 2 * MARGIN));
  pen.stroke();
  use("--ink");
  if (cursor > 0) pen.fillRect(xOf(cursor) - 1, 0, 2, height);
}
