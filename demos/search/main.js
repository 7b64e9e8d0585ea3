import { bar, complain, element, find, inBytes, inMilliseconds, latestOnly, onFiles, say } from "../page.js";
import { loadEmbedder } from "./embed.js";
import sample from "./sample.txt";

const MOST_CHARACTERS = 500_000;
const SHOWN = 5;
// While a long text is being read, the results catch up this often.
const SENTENCES_BETWEEN_UPDATES = 50;

const text = find("text", HTMLTextAreaElement);
const query = find("query", HTMLInputElement);
const results = find("results", HTMLOListElement);
const embedder = loadEmbedder();
const reading = latestOnly();
const searching = latestOnly();

/** @typedef {{ words: string, start: number, vector: Float32Array }} Sentence */
/** @type {Sentence[]} */
let sentences = [];

/** @param {string} whole */
function split(whole) {
  // A line that was only wrapped does not end its sentence.
  const unwrapped = whole.replace(/(?<=[^\n])\n(?= *\p{Ll})/gu, " ");
  return [...new Intl.Segmenter("en", { granularity: "sentence" }).segment(unwrapped)]
    .map(({ segment, index }) => ({ words: segment.trim(), start: index + segment.search(/\S/) }))
    .filter(({ words }) => /[\p{L}\p{N}]/u.test(words));
}

/** @param {Sentence} sentence */
function reveal({ words, start }) {
  // A text area scrolls to its caret when it gets the focus.
  text.setSelectionRange(start, start);
  text.focus();
  text.setSelectionRange(start, start + words.length);
}

async function search() {
  const embed = await embedder;
  const wanted = query.value.trim();
  const start = performance.now();
  const target = await embed(wanted);
  const ranked = (wanted ? sentences : [])
    .map((sentence) => ({ sentence, score: sentence.vector.reduce((sum, value, i) => sum + value * target[i], 0) }))
    .sort((a, b) => b.score - a.score);
  find("time", HTMLElement).textContent = wanted && inMilliseconds(performance.now() - start);
  const items = ranked.slice(0, SHOWN).map(({ sentence, score }) => {
    const cells = [element("span", {}, sentence.words), element("small", {}, score.toFixed(2)), bar(score)];
    return element("li", {}, element("button", { className: "row", onclick: () => reveal(sentence) }, ...cells));
  });
  results.replaceChildren(...items);
}

async function read() {
  const embed = await embedder;
  const whole = text.value;
  const known = new Map(sentences.map(({ words, vector }) => [words, vector]));
  sentences = [];
  if (whole.length > MOST_CHARACTERS) {
    results.replaceChildren();
    throw new Error(`This demo takes up to ${MOST_CHARACTERS.toLocaleString("en")} characters.`);
  }
  const found = split(whole);
  let fresh = 0;
  for (const { words, start } of found) {
    const isStale = !known.has(words) && text.value !== whole;
    if (isStale) continue;
    sentences.push({ words, start, vector: known.get(words) ?? (await embed(words)) });
    if (known.has(words) || ++fresh % SENTENCES_BETWEEN_UPDATES) continue;
    say(`Reading sentence ${sentences.length} of ${found.length}`);
    searching(search);
  }
  say(
    found.length ? `Searching ${found.length} sentence${found.length > 1 ? "s" : ""}.` : "Paste some text to search.",
  );
  searching(search);
}

/** @param {File} file */
async function open(file) {
  if (file.size > MOST_CHARACTERS) throw new Error(`${file.name} is over this demo's ${inBytes(MOST_CHARACTERS)}.`);
  // Unlike file.text(), a reader knows UTF-16 by its byte order mark.
  const reader = new FileReader();
  reader.readAsText(file);
  await new Promise((resolve) => (reader.onloadend = resolve));
  if (typeof reader.result !== "string" || reader.result.includes("\0")) {
    throw new Error(`${file.name} is not plain text. Copy the words from it, and paste them here.`);
  }
  text.value = reader.result;
  await reading(read);
}

text.value = sample;
text.oninput = () => reading(read);
query.oninput = () => searching(search);
for (const button of find("examples", HTMLElement).querySelectorAll("button")) {
  button.onclick = () => {
    query.value = button.textContent.trim();
    searching(search);
  };
}
onFiles(([file]) => open(file));
embedder.catch(complain);
reading(read);
