// Draws the graph, with the path that a thread took. The edges come from the server; only node positions are set here.

import { h, svg } from "./dom.js";

const [WIDTH, HEIGHT, FRAME] = [108, 24, 964];
const PLACES = {
  compact: [62, 152],
  recall: [62, 94],
  plan: [222, 70],
  act: [222, 118],
  screen: [382, 94],
  run_tool: [562, 40],
  approve_tool: [562, 76],
  confirm_phase: [562, 112],
  ask_user: [562, 146],
  recover: [562, 180],
  record: [742, 94],
  verify: [382, 208],
  prove: [562, 222],
  quality_gate: [742, 208],
  finish: [902, 208],
  run_children: [222, 262],
  rank: [382, 262],
  review: [562, 262],
  merge: [742, 262],
};

export class Graph {
  #nodes = new Map();
  #edges = new Map();

  constructor({ edges, interrupts }) {
    for (const [from, to, why] of edges) {
      const path = svg("path.edge", { d: route(PLACES[from], PLACES[to]) }, svg("title", `${from} → ${to}: ${why}`));
      this.#edges.set(`${from} ${to}`, path);
    }
    for (const [name, [x, y]] of Object.entries(PLACES)) {
      const box = svg("rect", { x: -WIDTH / 2, y: -HEIGHT / 2, width: WIDTH, height: HEIGHT, rx: 7 });
      const parts = [box, svg("text", { y: 4 }, name), svg("text.visits", { x: WIDTH / 2 - 3, y: -15 })];
      const kind = interrupts.includes(name) ? "interrupt" : "";
      this.#nodes.set(name, svg(`g.node.${kind}`, { transform: `translate(${x} ${y})`, "data-node": name }, parts));
    }
    const head = { id: "head", viewBox: "0 0 6 6", refX: 5, refY: 3, markerWidth: 4, markerHeight: 4, orient: "auto" };
    const frame = { viewBox: `0 0 ${FRAME} 292`, role: "img", "aria-label": "The graph, with the path taken" };
    const marker = svg("marker", head, svg("path", { d: "M0 0L6 3L0 6z" }));
    this.element = h(".graph", svg("svg", frame, marker, [...this.#edges.values(), ...this.#nodes.values()]));
  }

  /** Marks the path that these steps took, and highlights the node named `lit`. */
  show(steps, lit, isRunning) {
    const visited = steps.filter((step) => step.node);
    const visits = Map.groupBy(visited, (step) => step.node);
    const taken = new Set(visited.map((step) => `${step.node} ${step.next}`));
    for (const [name, edge] of this.#edges) edge.classList.toggle("taken", taken.has(name));
    for (const [name, node] of this.#nodes) {
      node.classList.toggle("visited", visits.has(name));
      node.classList.toggle("lit", name === lit);
      node.lastChild.textContent = visits.has(name) ? `×${visits.get(name).length}` : "";
    }
    this.element.classList.toggle("running", isRunning);
    if (lit) this.element.scrollLeft = (this.element.scrollWidth * PLACES[lit][0]) / FRAME - this.element.clientWidth / 2;
  }
}

function route([x1, y1], [x2, y2]) {
  const [dx, dy] = [WIDTH / 2, HEIGHT / 2];
  if (x1 === x2 && y1 === y2) return `M${x1 + dx} ${y1 - 6}c24 -10 24 22 0 12`;
  if (x1 === x2) {
    const way = Math.sign(y2 - y1);
    return `M${x1 + 10 * way} ${y1 + dy * way}V${y2 - dy * way}`;
  }
  // A long backward edge is routed above the nodes, and a long forward edge below them.
  if (x1 - x2 > 300) return `M${x1} ${y1 - dy}V${14 + x2 / 40}q0 -10 -10 -10H${x2 + 10}q-10 0 -10 10V${y2 - dy}`;
  if (x2 - x1 > 400) return `M${x1 + dx} ${y1 + 7}q12 0 12 12V224q0 10 10 10H${x2 - 8}q8 0 8 -8V${y2 + dy}`;
  const way = Math.sign(x2 - x1);
  const [start, end, shift] = [x1 + dx * way, x2 - dx * way, way < 0 ? 6 : 0];
  const bend = Math.min(70, Math.abs(end - start) / 2) * way;
  const [early, late] = [start + bend, end - start > 200 ? start : end - bend];
  return `M${start} ${y1 + shift}C${early} ${y1 + shift} ${late} ${y2 + shift} ${end} ${y2 + shift}`;
}
