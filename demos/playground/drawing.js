// Turns a laid-out graph into SVG.

/** @import { Drawing, PlacedBox } from "./layout.js" */

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, `${value}`);
  made.append(...children);
  return made;
}

/** @param {PlacedBox} box */
function drawBox({ style, title, note, about, x, y, width, height }) {
  const [left, top] = [x - width / 2, y - height / 2];
  const words = about
    ? [
        shape("title", {}, about),
        shape("text", { x, y: y - 3 }, title),
        shape("text", { x, y: y + 13, class: "note" }, note),
      ]
    : [shape("text", { x: left + 8, y: top + 3 }, title)];
  return shape("g", { class: style }, shape("rect", { x: left, y: top, width, height, rx: 8 }), ...words);
}

/** @param {Drawing["edges"][number]} points */
function drawEdge([first, ...rest]) {
  // Each inner point pulls a curve between the middles of its two segments.
  const curves = rest.map(({ x, y }, i) => {
    const next = rest[i + 1];
    return next ? `Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}` : `L${x} ${y}`;
  });
  return shape("path", { d: `M${first.x} ${first.y}${curves.join("")}`, class: "edge", "marker-end": "url(#arrow)" });
}

/** @param {Drawing} drawing */
export function draw({ width, height, boxes, edges }) {
  const tip = { id: "arrow", viewBox: "0 0 6 6", refX: 6, refY: 3, markerWidth: 5, markerHeight: 5, orient: "auto" };
  const frames = boxes.filter(({ about }) => !about).sort((a, b) => b.width * b.height - a.width * a.height);
  return shape(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, width, height },
    shape("marker", tip, shape("path", { d: "M0 0 6 3 0 6z" })),
    ...frames.map(drawBox),
    ...edges.map(drawEdge),
    ...boxes.filter(({ about }) => about).map(drawBox),
  );
}
