// The list of steps, with its filter. Choosing a step puts it in the address.

import { arrowKeys, bound, button, onEnter } from "./controls.js";
import { h } from "./dom.js";
import { duration } from "./pieces.js";

const PAGE = 150;

/** Returns a function that describes the list, given the number of the chosen step or null. */
export function timelinePanel(feed) {
  const filter = { text: "" };
  const rows = new WeakMap(); // each step's latest description, so that a long list is not described again
  let range = null; // the numbers of the first and last steps to list; it grows, so that no row goes while it is read
  let revealed = null;

  function found() {
    const words = filter.text.toLowerCase().split(/\s+/).filter(Boolean);
    const text = (step) => `${step.step} ${step.node ?? "input"} ${step.summary}`.toLowerCase();
    return words.length ? feed.steps.filter((step) => words.every((word) => text(step).includes(word))) : feed.steps;
  }

  /** Goes to the step whose number was typed, or else to the first match. */
  function jump() {
    const numbered = /^\d+$/.test(filter.text.trim()) && feed.step(Number(filter.text));
    const step = numbered || found()[0];
    if (numbered) [filter.text, range, revealed] = ["", null, null];
    if (step) location.hash = `thread/${feed.id}/${step.step}`;
  }

  function row(step, isRewound, isChosen, isTabStop) {
    const state = [isRewound, isChosen, isTabStop].join();
    if (rows.get(step)?.state !== state) {
      rows.set(step, { state, description: describeRow(feed.id, step, isRewound, isChosen, isTabStop) });
    }
    return rows.get(step).description;
  }

  return (chosen) => {
    const steps = found();
    const rangeAround = (at) => [steps[at - PAGE]?.step ?? 0, steps[at + PAGE]?.step ?? Infinity];
    const indexOf = (number) => steps.findIndex((step) => step.step >= number);
    range ??= [steps.at(-PAGE)?.step ?? 0, Infinity];
    if (chosen !== revealed && (chosen === null || feed.step(chosen))) {
      if (chosen !== null && (chosen < range[0] || chosen > range[1])) range = rangeAround(indexOf(chosen));
      revealed = chosen;
      queueMicrotask(() => document.querySelector(".step[aria-current]")?.scrollIntoView({ block: "nearest" }));
    }
    const shown = steps.filter(({ step }) => range[0] <= step && step <= range[1]);
    const onBranch = new Set(feed.branch);
    const tabStop = shown.find(({ step }) => step === chosen) ?? shown.at(-1);
    const more = (label, end) => {
      const extend = () => (range[end] = rangeAround(indexOf(range[end]))[end]);
      return h("li", { key: label }, button(label, extend, { class: "quiet", repeats: true }));
    };
    const search = { type: "search", "aria-label": "Filter steps", placeholder: "Filter, or go to a number" };
    return h(
      "section.steps",
      { "aria-label": "Steps" },
      h(
        "header",
        h("h2", "Steps"),
        h("input", { ...search, onkeydown: onEnter(jump), ...bound(filter, "text", () => (range = null)) }),
      ),
      h(
        "ol.timeline",
        { "data-follows": chosen === null && "steps", onkeydown: arrowKeys((link) => location.replace(link.href)) },
        steps[0] !== shown[0] && more("Show earlier steps", 0),
        shown.map((step) => row(step, !onBranch.has(step), step.step === chosen, step === tabStop)),
        steps.at(-1) !== shown.at(-1) && more("Show later steps", 1),
        !steps.length && h("li.dim", "No step matches."),
      ),
    );
  };
}

function describeRow(thread, { step, node, summary, seconds }, isRewound, isChosen, isTabStop) {
  const attributes = {
    href: `#thread/${thread}/${step}`,
    class: isRewound && "rewound",
    title: isRewound ? `On a branch that was rewound: ${summary}` : summary,
    tabindex: isTabStop ? 0 : -1,
    "aria-current": isChosen && "step",
    "data-step": step,
  };
  const cells = [
    h("span.number", `${step}`),
    h("span.name", { class: !node && "input" }, node ?? "input"),
    h("span.summary", summary),
    h("span.took", duration(seconds)),
  ];
  return h("li", { key: step }, h("a.step", attributes, cells));
}
