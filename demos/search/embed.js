// Text to vectors, with the model in a worker.
import { Tokenizer } from "@huggingface/tokenizers";
import { download, onProgress } from "../page.js";
import { load } from "./model/index.js";

// The model was trained on this many tokens at most, and no more characters than these are needed to get them.
const MOST_TOKENS = 256;
const MOST_CHARACTERS = 4000;

export async function loadEmbedder() {
  const json = async (/** @type {string} */ file) => (await download(file)).json();
  const [model, vocabulary, settings] = await Promise.all([
    load({ worker: true, onProgress }),
    json("tokenizer.json"),
    json("tokenizer_config.json"),
  ]);
  const tokenizer = new Tokenizer(vocabulary, settings);
  return async (/** @type {string} */ text) => {
    /** @type {number[]} */
    const ids = tokenizer.encode(text.slice(0, MOST_CHARACTERS)).ids;
    // The last token marks the end.
    if (ids.length > MOST_TOKENS) ids.splice(MOST_TOKENS - 1, ids.length - MOST_TOKENS);
    const { vector } = await model.run({ tokens: { data: BigInt64Array.from(ids, BigInt), dims: [ids.length] } });
    return vector.data;
  };
}
