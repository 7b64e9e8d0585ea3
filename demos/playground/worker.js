// Holds the engine and the current model, so that a long evaluation does not freeze the page.
import { answer } from "../ask.js";
import { load } from "./engine/index.js";
import { layOut } from "./layout.js";
import { describe, inputsFor } from "./tensors.js";

/**
 * @import { Graph } from "./engine/index.js"
 * @import { Model } from "./examples.js"
 * @typedef {typeof methods} Methods
 */

const MOST_ELEMENTS_SHOWN = 64;
// What the text form has in place of the elements of a larger constant.
const LEFT_OUT = "{...}";

const engine = load();
/** @type {Map<string, Graph>} */
const stages = new Map();
let rules = "";

/** The plan computes what the last pass left. */
const graphAt = (/** @type {string} */ stage) => stages.get(stage) ?? [...stages.values()][stages.size - 1];

const methods = {
  /** @param {Model & { rules: string }} model */
  async open(model) {
    const graph = (await engine).read(model.source, model.files);
    for (const old of stages.values()) old.dispose();
    stages.clear();
    stages.set("import", graph);
    rules = model.rules;
    // The graph is worth seeing even if a pass fails.
    let fault = "";
    try {
      for (const { pass, graph: after } of graph.passes(rules)) stages.set(pass, after);
    } catch (error) {
      fault = /** @type {Error} */ (error).message;
    }
    const text = graph.text(MOST_ELEMENTS_SHOWN);
    const names = fault ? ["import"] : [...stages.keys(), "plan"];
    return { stages: names, fault, inputs: graph.outline().inputs, text, isWhole: !text.includes(LEFT_OUT) };
  },

  /** @param {string} stage */
  async view(stage) {
    const plan = stage === "plan" ? graphAt("import").plan(rules) : undefined;
    const graph = graphAt(stage);
    return { text: plan?.steps ?? graph.text(MOST_ELEMENTS_SHOWN), drawing: layOut(plan?.outline ?? graph.outline()) };
  },

  /** @param {{ stage: string, fields: Record<string, string> }} request */
  async evaluate({ stage, fields }) {
    const inputs = inputsFor(graphAt("import").outline().inputs, fields);
    const outputs = graphAt(stage).evaluate(inputs);
    return describe(outputs, stage === "import" ? outputs : graphAt("import").evaluate(inputs));
  },
};

answer(({ method, value }) => Reflect.get(methods, method)(value));
