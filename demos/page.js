// What the demos' pages share. Text reaches a page only as text nodes, never as markup.

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} kind
 */
export function find(id, kind) {
  const found = document.getElementById(id);
  if (found instanceof kind) return found;
  throw new Error(`the page has no ${kind.name} "${id}"`);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {object} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const status = find("status", HTMLElement);

/**
 * @param {string} text
 * @param {Node[]} more
 */
export function say(text, ...more) {
  status.classList.remove("error");
  status.replaceChildren(text, ...more);
}

/** @param {unknown} error */
export function complain(error) {
  say(error instanceof Error ? error.message : String(error));
  status.classList.add("error");
}

const figures = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
export const figure = (/** @type {number} */ number) => figures.format(number);
export const inBytes = (/** @type {number} */ size) =>
  size < 999_500 ? `${figure(size / 1e3)} KB` : `${figure(size / 1e6)} MB`;
export const inMilliseconds = (/** @type {number} */ time) => `${figure(time)} ms`;

/** @param {{ loaded: number, total: number }} progress */
export function onProgress({ loaded, total }) {
  // A screen reader would read each change of the text.
  if (!status.querySelector("progress")) say(`Loading ${inBytes(total)} of weights`, element("progress"));
  status.querySelector("progress")?.setAttribute("value", `${loaded / total}`);
}

/** @param {number} share From 0 to 1. */
export function bar(share) {
  const filled = element("span");
  filled.style.width = `${100 * Math.max(share, 0)}%`;
  return element("span", { className: "bar" }, filled);
}

/** @param {string} address */
export async function download(address) {
  const response = await fetch(address);
  if (!response.ok) throw new Error(`Cannot load ${address}: HTTP ${response.status}`);
  return response;
}

/**
 * Takes files that are chosen with the page's button, dropped anywhere, or pasted.
 * @param {(files: File[]) => Promise<unknown>} open
 */
export function onFiles(open) {
  const input = find("file", HTMLInputElement);
  /** @type {(event: Event, files?: FileList | null) => void} */
  const take = (event, files) => {
    if (!files?.length) return;
    event.preventDefault();
    open([...files]).catch(complain);
    input.value = "";
  };
  const highlight = (/** @type {boolean} */ isOn) => document.body.classList.toggle("dropping", isOn);
  input.addEventListener("change", (event) => take(event, input.files));
  document.addEventListener("paste", (event) => {
    // Text that is copied from an office program comes with a picture of itself.
    const isTyping = event.target instanceof HTMLTextAreaElement || event.target instanceof HTMLInputElement;
    if (!isTyping || event.target === input) take(event, event.clipboardData?.files);
  });
  document.addEventListener("dragover", (event) => {
    if (highlight(Boolean(event.dataTransfer?.types.includes("Files")))) event.preventDefault();
  });
  document.addEventListener("dragleave", () => highlight(false));
  document.addEventListener("drop", (event) => {
    highlight(false);
    take(event, event.dataTransfer?.files);
  });
}

/**
 * Runs one task at a time, and of those that arrive meanwhile only the last.
 * @returns {(task: () => Promise<unknown>) => Promise<void>}
 */
export function latestOnly() {
  /** @type {(() => Promise<unknown>)[]} */
  const next = [];
  let isBusy = false;
  return async (task) => {
    next[0] = task;
    if (isBusy) return;
    isBusy = true;
    for (let current; (current = next.pop());) await current().catch(complain);
    isBusy = false;
  };
}
