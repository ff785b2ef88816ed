// The thread's graph, as the server lays it out, with the path taken. A click on a node toggles its breakpoint.

import { load, post } from "./api.js";
import { perform, whenLoaded } from "./controls.js";
import { h } from "./dom.js";

const LINK_WIDTH = 50; // of the link to a stage's thread
const MAX_SHRUNK_HEIGHT = 640; // a taller graph scrolls, as it would be unreadable if it shrank to fit

/** Shows the path up to the `chosen` step, or else up to the latest one. */
export function graphPanel(feed, chosen) {
  const branch = chosen ? feed.branchTo(chosen) : feed.branch;
  const [tip, thread] = [branch.at(-1), feed.details];
  const path = stepsOnSameGraph(branch);
  const input = path.findLast((step) => !step.node) ?? path[0]; // only an input can change a workflow
  const layout = load(tip.in_workflow ? `threads/${feed.id}/steps/${input.step}/graph` : "graph");
  const lit = chosen ? chosen.node : (tip.next ?? tip.node);
  const isRunning = !chosen && thread.status === "running";
  return h(
    "section.graph",
    { "aria-label": "Graph", class: isRunning && "running" },
    h("h2", tip.in_workflow ? "Stages" : "Graph"),
    thread.can_break && h("p.dim", "Click a node to stop before it."),
    whenLoaded(layout, (value) => drawing(value, path, lit, thread)),
  );
}

/** All of a thread's own tasks share the agent's graph, but each run of a workflow has its own. */
function stepsOnSameGraph(branch) {
  if (!branch.at(-1).in_workflow) return branch.filter((step) => !step.in_workflow);
  return branch.slice(
    Math.max(
      0,
      branch.findLastIndex((step) => !step.node && step.cards?.[0].kind === "user"),
    ),
  );
}

function drawing(layout, path, lit, thread) {
  const visited = path.filter((step) => step.node);
  const visits = Map.groupBy(visited, (step) => step.node);
  const taken = new Set(visited.map((step) => `${step.node} ${step.next}`));
  const stages = stageThreads(path, thread);
  const edges = (isTaken) =>
    layout.edges.map(({ source, target, why, line, head, is_rare: isRare }) => {
      const key = `${source} ${target}`;
      if (taken.has(key) !== isTaken || (isRare && !isTaken)) return null;
      const shapes = [
        h("title", `${source} → ${target}: ${why}`),
        h("path", { d: line }),
        h("polygon", { points: head }),
      ];
      return h("g.edge", { key, class: isTaken && "taken" }, shapes);
    });
  const nodes = layout.nodes.map((placed) => {
    const { name, x, y } = placed;
    const link = { href: `#thread/${stages.get(name)}`, "aria-label": `Open the stage ${name}` };
    return h(
      "g",
      { key: name, transform: `translate(${x} ${y})` },
      node(placed, layout, visits.get(name)?.length, name === lit, thread),
      stages.has(name) && h("a.open", link, h("text", { x: layout.box_width + 12, y: 5 }, "open ›")),
    );
  });
  const width = layout.width + (path[0].in_workflow ? LINK_WIDTH : 0);
  const frame = { viewBox: `0 0 ${width} ${layout.height}`, width, height: layout.height };
  frame.class = layout.height <= MAX_SHRUNK_HEIGHT && "shrinks";
  return h("svg", frame, h("g", edges(false)), h("g", edges(true)), nodes);
}

/** The thread of each stage's latest visit. */
function stageThreads(path, { awaited, open_stage: open, step, next }) {
  const cards = path.flatMap((each) => (each.cards ?? []).map((card) => [each.node, card.thread]));
  const isLatest = path.at(-1).step === step && awaited.length && open;
  return new Map([...cards.filter(([, thread]) => thread), ...(isLatest ? [[next, open]] : [])]);
}

function node({ name, waits }, { box_width: width, box_height: height }, visits, isLit, thread) {
  const hasBreakpoint = thread.breakpoints.includes(name);
  const change = { node: name, is_set: !hasBreakpoint };
  const toggle = () => perform(JSON.stringify(change), () => post(`threads/${thread.id}/breakpoints`, change));
  function onkeydown(event) {
    if (!["Enter", " "].includes(event.key)) return;
    event.preventDefault();
    toggle();
  }
  const aria = { role: "button", "aria-label": `Stop before ${name}`, "aria-pressed": `${hasBreakpoint}` };
  const classes = [waits && "interrupt", visits && "visited", isLit && "lit"].filter(Boolean).join(" ");
  return h(
    "g.node",
    {
      class: classes,
      "data-node": name,
      ...(thread.can_break && { ...aria, tabindex: 0, onclick: toggle, onkeydown }),
    },
    h("rect", { width, height, rx: 5 }),
    h("circle.breakpoint", { cx: 8, cy: height / 2, r: 4 }),
    h("text.name", { x: 15, y: 14 }, name),
    h("text.visits", { x: width - 4, y: 14 }, visits && `×${visits}`),
  );
}
