import { ask } from "../ask.js";
import { bar, complain, element, figure, find, inBytes, inMilliseconds, say } from "../page.js";

/** @import { Result, Tensors } from "./worker.js" */

const ENGINES = { sylvite: "Sylvite", peer: "onnxruntime-web" };
const MEASURES = /** @type {const} */ ([
  ["code", "Code loaded", inBytes, "smaller", "larger"],
  ["weights", "Weights loaded", inBytes, "smaller", "larger"],
  ["first", "Time to the first result", inMilliseconds, "sooner", "later"],
  ["call", "Time a call", inMilliseconds, "faster", "slower"],
]);
// Ratios closer to 1 than this are a draw.
const DRAW = 1.05;

/** @type {(ids: number[]) => Tensors[string]} */
const row = (ids) => ({ type: "int64", data: BigInt64Array.from(ids, BigInt), dims: [1, ids.length] });

/** @param {number} length */
function sentence(length) {
  // Arbitrary words between the tokens for the start and the end.
  const ids = [101, ...Array.from({ length: length - 2 }, (_, i) => 2000 + ((i * 7919) % 18000)), 102];
  return { input_ids: row(ids), attention_mask: row(ids.map(() => 1)), token_type_ids: row(ids.map(() => 0)) };
}

/** @type {Record<string, { model: string, inputs: Tensors }>} */
const WORKLOADS = {
  silero: {
    model: "silero",
    inputs: {
      input: {
        type: "float32",
        data: Float32Array.from({ length: 576 }, (_, i) => Math.sin(i / 9) / 9),
        dims: [1, 576],
      },
      state: { type: "float32", data: new Float32Array(256), dims: [2, 1, 128] },
      sr: { type: "int64", data: BigInt64Array.of(16000n), dims: [] },
    },
  },
  sentence: { model: "minilm", inputs: sentence(16) },
  paragraph: { model: "minilm", inputs: sentence(128) },
};

const start = find("start", HTMLButtonElement);
const workload = find("workload", HTMLSelectElement);

/** @param {Result[]} results Those that have finished, in the order of ENGINES. */
function show(results) {
  const cards = MEASURES.map(([key, title, format, better, worse]) => {
    const values = results.map((result) => result[key]);
    const ratio = values[1] / values[0];
    const [times, word] = ratio > 1 ? [ratio, better] : [1 / ratio, worse];
    const verdict = times < DRAW ? "About the same" : `${figure(times)}× ${word}`;
    const rows = Object.entries(ENGINES).map(([engine, name], i) => {
      const cells = [element("span", {}, name), element("small", {}, values[i] ? format(values[i]) : "–")];
      return element(
        "li",
        { className: `row ${engine}` },
        ...cells,
        bar(values[i] ? values[i] / Math.max(...values) : 0),
      );
    });
    const heading = element(
      "h2",
      { className: "heading" },
      title,
      element("strong", {}, ratio > 0 && ratio < Infinity ? verdict : ""),
    );
    return element(
      "section",
      { className: "panel", id: key },
      heading,
      element("ul", { className: "ranking" }, ...rows),
    );
  });
  find("results", HTMLElement).replaceChildren(...cards);
}

/** @param {Result[]} results */
function agreement([own, peer]) {
  let [difference, largest] = [0, 0];
  for (const [name, expected] of Object.entries(peer.outputs)) {
    expected.forEach((value, i) => {
      difference = Math.max(difference, Math.abs(own.outputs[name][i] - value));
      largest = Math.max(largest, Math.abs(value));
    });
  }
  return `The largest difference is ${difference.toPrecision(2)}, in outputs that reach ${figure(largest)}.`;
}

async function race() {
  /** @type {Result[]} */
  const results = [];
  const chosen = WORKLOADS[workload.value];
  show(results);
  for (const [engine, name] of Object.entries(ENGINES)) {
    say(`Running ${name}`, element("progress"));
    const worker = new Worker("worker.js", { type: "module" });
    results.push(await ask(worker, { engine, ...chosen }).finally(() => worker.terminate()));
    show(results);
  }
  say(agreement(results));
}

start.onclick = async () => {
  // A button that is disabled would lose the focus.
  if (start.ariaDisabled === "true") return;
  start.ariaDisabled = `${(workload.disabled = true)}`;
  await race().catch(complain);
  start.ariaDisabled = `${(workload.disabled = false)}`;
};
workload.onchange = () => {
  show([]);
  say("");
};
show([]);
