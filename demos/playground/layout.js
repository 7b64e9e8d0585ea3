// Places a graph's nodes, with a frame around each region and each fused group.
import dagre from "@dagrejs/dagre";

/**
 * @import { Node, Outline, Region } from "./engine/index.js"
 * @typedef {{ x: number, y: number, width: number, height: number }} Place Its centre and its size.
 * @typedef {{ style: string, title: string, note: string, about: string }} Box
 * @typedef {Box & Place} PlacedBox
 * @typedef {ReturnType<typeof layOut>} Drawing
 */

// The layout's time grows faster than the graph, and it recurses along a chain of nodes.
const MOST_BOXES = 600;
const MOST_CHARACTERS = 28;
const CHARACTER_WIDTH = 7.4;
const BOX_HEIGHT = 42;

const shorten = (/** @type {string} */ text) =>
  text.length > MOST_CHARACTERS ? `${text.slice(0, MOST_CHARACTERS - 1)}…` : text;
const isLeaf = (/** @type {Node} */ { kind }) => ["constant", "dims", "iota"].includes(kind);

class Sketch {
  graph = new dagre.graphlib.Graph({ compound: true }).setGraph({
    nodesep: 12,
    edgesep: 8,
    ranksep: 20,
    marginx: 16,
    marginy: 16,
  });
  /** @type {Map<number, Node>} Constants are named in their users' boxes. */
  leaves = new Map();
  boxes = 0;

  /**
   * @param {string} id
   * @param {Box} box
   * @param {string | undefined} frame
   */
  addBox(id, box, frame) {
    if (++this.boxes > MOST_BOXES) return;
    const [title, note] = [box.title, box.note].map(shorten);
    const width = Math.max(title.length, 0.9 * note.length) * CHARACTER_WIDTH + 20;
    this.graph.setNode(id, { ...box, title, note, width, height: BOX_HEIGHT });
    if (frame) this.graph.setParent(id, frame);
  }

  /**
   * @param {string} id
   * @param {string} style
   * @param {string} title
   * @param {string | undefined} outer
   */
  addFrame(id, style, title, outer) {
    if (this.boxes >= MOST_BOXES || this.graph.hasNode(id)) return id;
    this.graph.setNode(id, { style: `frame ${style}`, title, note: "", about: "" });
    if (outer) this.graph.setParent(id, outer);
    return id;
  }

  /**
   * @param {number | string} from
   * @param {number | string} to
   */
  connect(from, to) {
    if (this.graph.hasNode(`${from}`) && this.graph.hasNode(`${to}`)) this.graph.setEdge(`${from}`, `${to}`, {});
  }

  /**
   * @param {Node} node
   * @param {string | undefined} frame
   * @param {string} [name] Of an input.
   */
  addNode(node, frame, name) {
    const { id, kind, detail, type, origin, operands, group } = node;
    if (isLeaf(node)) return void this.leaves.set(id, node);
    // A check of sizes alone has no edge, and would only spread the drawing.
    if (kind === "check" && this.leaves.has(operands[0])) return;
    // A composite is one box until it is inlined.
    const regions = kind === "call" ? [] : node.regions;
    regions.forEach((region, i) => {
      const title = kind === "if" ? ["then", "else"][i] : "loop";
      this.addRegion(region, this.addFrame(`${id} region ${i}`, "region", title, frame));
    });
    const numbers = operands.map((operand) => this.leaves.get(operand)?.detail).filter(Boolean);
    const words = [kind === "call" ? "" : kind, detail, ...(regions.length ? [] : numbers)].filter(Boolean).join(" ");
    const title = name ?? (kind === "argument" ? "carried" : words);
    const style = kind === "argument" ? "port" : node.regions.length ? kind : "node";
    const about = `${title}${type && `: ${type}`}${origin && `, from ${origin}`}`;
    const home = group === undefined ? frame : this.addFrame(`${frame} group ${group}`, "group", "", frame);
    this.addBox(`${id}`, { style: `box ${style}`, title, note: type, about }, home);
    const isLoop = regions.length === 1;
    operands.forEach((operand, i) => this.connect(operand, isLoop ? regions[0].nodes[i].id : id));
    for (const result of regions.flatMap(({ results }) => results)) this.connect(result, id);
  }

  /**
   * @param {Region} region
   * @param {string} [frame]
   * @param {string[]} names
   */
  addRegion(region, frame, names = []) {
    region.nodes.forEach((node, i) => this.addNode(node, frame, names[i]));
    // The layout has no place for an empty frame.
    if (frame && this.graph.hasNode(frame) && !this.graph.children(frame).length) this.graph.removeNode(frame);
  }
}

/** @param {Outline} outline */
export function layOut({ inputs, outputs, body }) {
  const sketch = new Sketch();
  const names = inputs.map(({ name }) => name);
  sketch.addRegion(body, undefined, names);
  outputs.forEach(({ name, type, dims }, i) => {
    const note = `${type}[${dims.join(", ")}]`;
    sketch.addBox(`output ${i}`, { style: "box port", title: name, note, about: `${name}: ${note}` }, undefined);
    sketch.connect(body.results[i], `output ${i}`);
  });
  const { graph, boxes } = sketch;
  dagre.layout(graph);
  const { width, height } = graph.graph();
  return {
    width: Math.max(width, 0),
    height: Math.max(height, 0),
    boxes: graph.nodes().map((id) => /** @type {PlacedBox} */ (graph.node(id))),
    edges: graph.edges().map((edge) => /** @type {{ x: number, y: number }[]} */ (graph.edge(edge).points)),
    caption: boxes > MOST_BOXES ? `the first ${MOST_BOXES} of ${boxes} nodes` : `${boxes} nodes`,
  };
}
