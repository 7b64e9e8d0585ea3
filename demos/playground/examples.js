// Models to start from, with a rule and inputs that suit each.
import { download } from "../page.js";
import classifier from "./classifier.txt";
import newton from "./newton.txt";

/**
 * @typedef {{ source: string | Uint8Array, files?: Record<string, Uint8Array> }} Model
 * @typedef {Model & { rules?: string, fields?: Record<string, string> }} Example
 */

/** @type {Record<string, () => Promise<Example>>} */
export const EXAMPLES = {
  classifier: async () => ({
    source: classifier,
    rules: "# Remove the # below to make ReLU leak.\n# ReLU(x) = maximum(x, 0.1 * x)\n",
    fields: { "input x": "1, 2, 0.5", "input sharpen": "1" },
  }),
  newton: async () => ({
    source: newton,
    rules: "# (a + b) * 0.5 = a + (b - a) / 2\n",
    fields: { "size n": "3", "input x": "2, 9, 100" },
  }),
  silero: async () => ({
    source: new Uint8Array(await (await download("../race/silero.onnx")).arrayBuffer()),
    rules: "# Sigmoid(x) = 0.5 + 0.5 * tanh(0.5 * x)\n",
    fields: { "input sr": "16000", "size input_1": "576" },
  }),
};
