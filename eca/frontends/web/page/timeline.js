// The list of checkpoints.

import { fill, h } from "./dom.js";
import { duration } from "./pieces.js";

const PAGE = 150;

export class Timeline {
  #steps;
  #choose;
  element = h("ol.timeline", { "aria-label": "Checkpoints" });

  /** `steps` maps each step number to its step. `choose` is called with the step that the user clicks. */
  constructor(steps, choose) {
    this.#steps = steps;
    this.#choose = choose;
  }

  /** Lists the latest steps, and marks those that are not on `branch` as rewound. */
  show(branch, most = PAGE) {
    const [all, current] = [[...this.#steps.values()], new Set(branch)];
    const earlier = h("li", h("button.quiet", { onclick: () => this.show(branch, most * 4) }, "Show earlier"));
    fill(this.element, all.length > most && earlier, all.slice(-most).map((step) => this.#row(step, !current.has(step))));
    if (most === PAGE) this.element.scrollTop = this.element.scrollHeight;
  }

  extend(steps) {
    const list = this.element;
    const wasAtEnd = list.scrollHeight - list.scrollTop - list.clientHeight < 40;
    for (const step of steps) list.append(this.#row(step, false));
    if (wasAtEnd) list.scrollTop = list.scrollHeight;
  }

  mark(number) {
    this.element.querySelector("[aria-current]")?.removeAttribute("aria-current");
    const row = this.element.querySelector(`[data-step="${number}"]`);
    row?.setAttribute("aria-current", "step");
    row?.scrollIntoView({ block: "nearest" });
  }

  #row(step, isRewound) {
    const parent = this.#steps.get(step.parent);
    const row = h(
      `button.step.${isRewound ? "rewound" : ""}`,
      { "data-step": step.step, title: isRewound && "On a branch that was rewound", onclick: () => this.#choose(step) },
      h("span.number", `${step.step}`),
      h(`span.name.${step.node ? "" : "input"}`, step.node ?? "input"),
      h("span.summary", step.summary),
      h("span.took", step.node && parent && duration(parent.at, step.at)),
    );
    return h("li", row);
  }
}
