// The conversation. It is built from each step's cards: the messages, tool results and outcomes that the step added.

import { get } from "./api.js";
import { fill, folded, h } from "./dom.js";
import { diff, output, pill, prose } from "./pieces.js";

const PAGE = 150; // the number of steps shown at first; earlier ones are shown on request
const TOLD = ["compact", "confirm_phase", "ask_user"]; // nodes whose summary is shown as a notice

export class Transcript {
  #thread;
  #calls = []; // the latest reply's tool calls, each of which is replaced when its result arrives
  #said = "";
  #cards = h(".cards");
  #stream = h(".cards.stream");
  element = h(".transcript", h("div", this.#cards, this.#stream));

  constructor(thread) {
    this.#thread = thread;
  }

  show(steps, most = PAGE) {
    const earlier = h("button.quiet", { onclick: () => this.show(steps, most * 4) }, "Show earlier");
    fill(this.#cards, steps.length > most && earlier);
    this.#calls = [];
    this.extend(steps.slice(-most));
  }

  extend(steps) {
    for (const step of steps) this.#add(step);
  }

  stream({ text, reasoning, output: printed, retry }) {
    fill(
      this.#stream,
      retry && h("p.notice", `${retry}. Trying again.`),
      reasoning && h("p.reasoning", reasoning.slice(-600)),
      text && prose(text),
      printed && output(printed.split("\n").slice(-12).join("\n")),
    );
  }

  #add(step) {
    const isNews = step.node ? TOLD.includes(step.node) || step.summary.startsWith("Refused: ") : !step.cards;
    const cards = [isNews && h("p.notice", step.summary), ...(step.cards ?? []).map((card) => this.#card(card))];
    this.#cards.append(...cards.flat().filter(Boolean));
  }

  #card({ kind, ref, text = "", reasoning, calls = [], call = 0, ok = true, outcome, changed = [], ...rest }) {
    const evidence = async () => {
      const found = await get(`threads/${this.#thread}/evidence/${ref}`);
      return [(found.record.command || !found.diff) && output(found.output), diff(found.diff)];
    };
    const result = (title) => {
      const mark = h(`span.result.${ok ? "good" : "bad"}`, ok ? "✓" : `✗ ${outcome}`);
      return folded("details.call", [title, mark], evidence, ok && changed.length > 0);
    };
    switch (kind) {
      case "user":
        return h(".user", text);
      case "reply":
        this.#said = text.trim();
        this.#calls = calls.map(([tool, subject]) => h(".call", h(".title", h("b", tool), h("span", subject))));
        return [reasoning && folded("details.reasoning", "Reasoning", () => reasoning), text && prose(text), ...this.#calls];
      case "result":
        return this.#calls[call]?.replaceWith(result(this.#calls[call].firstChild));
      case "check":
        return result(h(".title", h("b", "check"), h("span", text)));
      case "outcome":
        return [
          text !== this.#said && text && prose(text),
          h(
            ".outcome",
            h("p", pill(outcome), changed.length && ` changed ${changed.join(", ")}`),
            (rest.notes ?? []).map((note) => h(".good", prose(note))),
            (rest.proof ?? []).map((line, n) => h(n || rest.level !== "proved" ? ".dim" : ".good", prose(line))),
            (rest.warnings ?? []).map((warning) => h(".warn", prose(warning))),
          ),
        ];
    }
  }
}
