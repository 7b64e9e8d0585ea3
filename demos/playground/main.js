import { ask } from "../ask.js";
import { complain, element, find, inBytes, onFiles, say } from "../page.js";
import { draw } from "./drawing.js";
import { EXAMPLES } from "./examples.js";

/**
 * @import { Port } from "./engine/index.js"
 * @import { Example, Model } from "./examples.js"
 * @import { Methods } from "./worker.js"
 */

const MOST_FILE_BYTES = 500e6;
const TYPING_PAUSE_MS = 250;
const ZOOM_STEP = 1.3;
// A drawing shrinks to fit, but not until it cannot be read.
const LEAST_FITTED_ZOOM = 0.65;
/** @type {Record<string, string>} */
const PURPOSES = {
  import: "As it was read. A composite such as ReLU is still one node.",
  rules: "Your rules have run, until none applies.",
  inline: "Each composite has become its primitives.",
  simplify: "The built-in rules have cancelled views and folded constants.",
  integers: "Products of dequantised bytes have become products of the bytes.",
  widen: "Arithmetic on 16-bit floats now runs in float32.",
  winograd: "3×3 convolutions have become blends and products over tiles.",
  append: "A loop that grows a tensor now pushes only its new rows.",
  sink: "What only one branch needs has moved into it.",
  heads: "Attention with many scores now runs one head at a time.",
  plan: "Each tinted group is fused into one kernel. The text lists the steps.",
};

const [source, rules] = ["source", "rules"].map((id) => find(id, HTMLTextAreaElement));
const [drawing, listing, stages, fields, outputs, caption] = "drawing listing stages fields outputs caption"
  .split(" ")
  .map((id) => find(id, HTMLElement));
const example = find("example", HTMLSelectElement);
const stopButton = find("stop", HTMLButtonElement);

/** @type {Model & { name?: string }} */
let model = { source: "" };
/** @type {Record<string, string>} What has been typed for each size and input. */
let typed = {};
let stage = "plan";
let zoom = 1;
let timer = 0;
/** @type {Worker | undefined} */
let worker;
let isBusy = false;
let isOpen = false;

/**
 * @template {keyof Methods} Name
 * @param {Name} method
 * @param {Parameters<Methods[Name]>[0]} value
 * @returns {Promise<Awaited<ReturnType<Methods[Name]>>>}
 */
const call = (method, value) => ask((worker ??= new Worker("worker.js", { type: "module" })), { method, value });

/** @param {boolean} busy */
function setBusy(busy) {
  isBusy = busy;
  stopButton.hidden = !busy;
  drawing.ariaBusy = `${busy}`;
}

/** Ending the worker is the only way out of a loop that never ends. The task that waits for it never resumes. */
function interrupt() {
  if (!isBusy) return;
  worker?.terminate();
  worker = undefined;
  isOpen = false;
  setBusy(false);
}

/** @param {string[]} names */
function showStages(names) {
  // Making the buttons again would take the focus from them.
  if (stages.dataset.names !== `${names}`) {
    stages.dataset.names = `${names}`;
    const onchange = (/** @type {string} */ name) => () => {
      stage = name;
      perform(view);
    };
    const radio = (/** @type {string} */ value) =>
      element("input", { type: "radio", name: "stage", value, onchange: onchange(value) });
    const labels = names.map((name) => element("label", {}, radio(name), name));
    stages.replaceChildren(...labels);
  }
  for (const input of stages.querySelectorAll("input")) input.checked = input.value === shownStage();
}

const shownStage = () => (stages.dataset.names === "import" ? "import" : stage);

/** @param {Port[]} inputs */
function showFields(inputs) {
  /** @type {(key: string, label: string, placeholder: string) => HTMLElement} */
  const field = (key, label, placeholder) => {
    const input = element("input", { value: typed[key] ?? "", placeholder, oninput: () => (typed[key] = input.value) });
    return element("label", {}, element("code", {}, label), input);
  };
  const sizes = new Set(inputs.flatMap(({ dims }) => dims.filter((size) => typeof size === "string")));
  fields.replaceChildren(
    ...[...sizes].map((size) => field(`size ${size}`, size, "1")),
    ...inputs.map(({ name, type, dims }) =>
      field(`input ${name}`, `${name}: ${type}[${dims.join(", ")}]`, type.includes("float") ? "noise" : "1"),
    ),
  );
}

async function open() {
  const opened = await call("open", { ...model, rules: rules.value }).catch(({ message }) => {
    for (const part of [drawing, listing, stages, fields, caption]) part.replaceChildren();
    delete stages.dataset.names;
    throw new Error(model.name ? `${model.name}: ${message}` : message);
  });
  isOpen = true;
  if (typeof model.source !== "string") Object.assign(source, { value: opened.text, readOnly: !opened.isWhole });
  showStages(opened.stages);
  showFields(opened.inputs);
  if (opened.fault) complain(opened.fault);
  else say(source.readOnly ? "This model's weights are too large to edit as text." : "");
}

/** @param {number} next */
function setZoom(next) {
  const picture = drawing.querySelector("svg");
  if (!picture) return;
  zoom = next;
  picture.style.width = `${picture.viewBox.baseVal.width * zoom}px`;
}

async function view() {
  const shown = await call("view", shownStage()).catch((error) => {
    for (const part of [drawing, listing, caption]) part.replaceChildren();
    throw error;
  });
  listing.textContent = shown.text;
  caption.textContent = `${PURPOSES[shownStage()] ?? ""} Showing ${shown.drawing.caption}.`;
  drawing.replaceChildren(draw(shown.drawing));
  const { width, height, boxes } = shown.drawing;
  const fitted = Math.min(1, drawing.clientWidth / width, drawing.clientHeight / height);
  setZoom(drawing.hidden ? 1 : Math.max(fitted, LEAST_FITTED_ZOOM));
  const first = boxes.filter(({ style }) => /box (node|call)/.test(style)).sort((a, b) => a.y - b.y)[0];
  drawing.scrollTo((first?.x ?? 0) * zoom - drawing.clientWidth / 2, 0);
}

async function evaluate() {
  const results = await call("evaluate", { stage: shownStage(), fields: typed }).catch(({ message }) => {
    outputs.replaceChildren(element("p", { className: "error" }, message));
  });
  for (const { title, values, change } of results ?? []) {
    outputs.append(
      element("p", {}, element("code", {}, title), element("output", {}, values), element("small", {}, change)),
    );
  }
}

/** @param {() => Promise<void>} task */
async function perform(task) {
  interrupt();
  setBusy(true);
  outputs.replaceChildren();
  try {
    if (!isOpen) {
      await open();
      if (task !== view) await view();
    }
    await task();
  } catch (error) {
    complain(error);
  }
  setBusy(false);
}

function reopen() {
  clearTimeout(timer);
  isOpen = false;
  return perform(view);
}

/** @param {Example & { name?: string }} chosen */
function choose({ rules: text = "", fields: values = {}, ...rest }) {
  [model, typed, rules.value] = [rest, values, text];
  Object.assign(source, { value: typeof model.source === "string" ? model.source : "", readOnly: false });
  say("Reading the model", element("progress"));
  return reopen();
}

/** @param {File[]} files A model, and its external data. */
async function openFiles(files) {
  const main = files.find(({ name }) => /\.onnx$/i.test(name)) ?? files[0];
  const size = files.reduce((sum, file) => sum + file.size, 0);
  if (size > MOST_FILE_BYTES) throw new Error(`${main.name} is over this demo's ${inBytes(MOST_FILE_BYTES)}.`);
  const bytesOf = async (/** @type {File} */ file) => new Uint8Array(await file.arrayBuffer());
  const others = await Promise.all(
    files.filter((file) => file !== main).map(async (file) => [file.name, await bytesOf(file)]),
  );
  example.value = "";
  await choose({ name: main.name, source: await bytesOf(main), files: Object.fromEntries(others) });
}

for (const editor of [source, rules]) {
  editor.oninput = () => {
    if (editor === source) model = { source: source.value };
    isOpen = false;
    clearTimeout(timer);
    timer = window.setTimeout(reopen, TYPING_PAUSE_MS);
  };
}
find("inputs", HTMLFormElement).onsubmit = (event) => {
  event.preventDefault();
  clearTimeout(timer);
  perform(evaluate);
};
stopButton.onclick = () => {
  interrupt();
  say("Stopped.");
};
find("as-text", HTMLInputElement).onchange = ({ target }) => {
  drawing.hidden = /** @type {HTMLInputElement} */ (target).checked;
  listing.hidden = !drawing.hidden;
};
find("larger", HTMLButtonElement).onclick = () => setZoom(zoom * ZOOM_STEP);
find("smaller", HTMLButtonElement).onclick = () => setZoom(zoom / ZOOM_STEP);
const chooseExample = () => EXAMPLES[example.value]().then(choose).catch(complain);
example.onchange = chooseExample;
onFiles(openFiles);
chooseExample();
