// The conversation. It is built from each step's cards: the messages, tool results and outcomes that the step added.

import { load } from "./api.js";
import { button, folded, whenLoaded } from "./controls.js";
import { diff } from "./diff.js";
import { h } from "./dom.js";
import { markdown, message, output, pill, proof, threadLink, warnings } from "./pieces.js";

const PAGE = 150; // the number of steps shown at first; earlier ones are shown on request
const OPEN_STEPS = 40; // the diffs of this many steps before the end start open
const TOLD = ["compact", "confirm_phase", "ask_user"]; // nodes whose summary is shown as a notice

/** Returns a function that describes the conversation. */
export function transcriptPanel(feed) {
  let first = Infinity; // the first step to show; it only goes down, so that nothing goes while it is read
  let pages = 1;
  return () => {
    const { branch, stream } = feed;
    first = Math.min(first, (branch.at(-PAGE * pages) ?? branch[0]).step);
    const steps = branch.filter((step) => step.step >= first);
    const showEarlier = () => (pages = Math.ceil(steps.length / PAGE) * 3);
    const progress = [branch.at(-1).step, stream.text?.length, stream.reasoning?.length, stream.output?.length].join();
    return h(
      "section.transcript",
      { "aria-label": "Conversation", tabindex: 0, "data-follows": progress },
      first > 0 && button("Show earlier", showEarlier, { class: "quiet", repeats: true }),
      h(".cards", cards(steps, feed)),
      h(".cards.stream", streamed(stream, feed)),
    );
  };
}

function streamed({ text, markdown: tree, reasoning, output: printed, retry }, feed) {
  return [
    retry && h("p.notice", `${retry}. Trying again.`),
    reasoning && h("p.reasoning", reasoning.slice(-600)),
    prose({ text, markdown: tree }, feed),
    printed && output(printed.split("\n").slice(-12).join("\n")),
  ];
}

/** The demo writes sums, in which `*` is not Markdown. */
function prose({ text, markdown: tree }, feed) {
  return text && (feed.details.model === "demo" || !tree ? h("p.message", text) : markdown(tree));
}

function cards(steps, feed) {
  const shown = [];
  let [calls, said] = [[], ""]; // of the latest reply; each call is replaced when its result arrives
  for (const step of steps) {
    shown.push(notice(step));
    for (const card of step.cards ?? []) {
      if (card.kind === "result" && calls[card.call ?? 0]) {
        const [place, tool, subject] = calls[card.call ?? 0];
        shown[place] = result(card, tool, subject, step, feed);
      } else if (card.kind === "reply") {
        said = card.text?.trim();
        const reasoning = card.reasoning && folded("details.reasoning", card.ref, "Reasoning", () => card.reasoning);
        shown.push((reasoning || said) && h(".reply", { key: card.ref }, reasoning, prose(card, feed)));
        calls = (card.calls ?? []).map(([tool, subject], n) => {
          const pending = h(".call", { key: `${card.ref} ${n}` }, title(tool, subject));
          return [shown.push(pending) - 1, tool, subject];
        });
      } else if (card.kind === "user") {
        const attached = card.attached && h("p.dim", `Attached: ${card.attached.join(", ")}`);
        shown.push(h(".user", { key: card.ref }, card.text, attached));
      } else if (card.kind === "outcome") {
        shown.push(outcome(card, card.text?.trim() !== said && prose(card, feed)));
      } else {
        shown.push(result(card, card.kind, card.text, step, feed));
      }
    }
  }
  return shown;
}

function notice({ step, node, next, summary, cards: added, in_workflow: inWorkflow }) {
  const isStage = inWorkflow && node && next;
  const isNews = node ? TOLD.includes(node) || summary.startsWith("Refused: ") : added?.[0].kind !== "user";
  return (isStage || isNews) && h("p.notice", { key: step }, isStage ? `${node}: ${summary}` : summary);
}

const title = (tool, subject) => h("span.title", h("b", tool), h("span", subject));

function result(card, tool, subject, { step }, feed) {
  const { ref, ok = true, changed = [], is_edited: isEdited } = card;
  const isReplaced = tool === "bash" && card.text && card.text !== subject;
  const evidence = ({ record, output: printed, diff: patch }) => [
    isReplaced && h("p.dim", `The model asked for: ${subject}`),
    card.thread && h("p", threadLink(card.thread, "Open this stage")),
    printed && (record.command || isEdited || !patch) && output(printed),
    diff(patch, ref),
    h("a.to-step", { href: `#thread/${feed.id}/${step}` }, `Step ${step}`),
  ];
  const [tone, mark] = isEdited ? ["warn", "edited"] : ok ? ["good", "✓"] : ["bad", `✗ ${card.outcome}`];
  const summary = [
    title(tool, isReplaced ? card.text : subject),
    isReplaced && h("span.result.warn", "changed"),
    h("span.result", { class: tone }, mark),
  ];
  const isOpen = (isEdited || (ok && changed.length)) && step > feed.details.step - OPEN_STEPS;
  const content = () => whenLoaded(load(`threads/${feed.id}/evidence/${ref}`), evidence);
  return folded("details.call", ref, summary, content, isOpen);
}

function outcome({ ref, outcome: status, changed = [], notes = [], tests, ...card }, answer) {
  return h(
    ".outcome",
    { key: ref },
    answer,
    h("p", pill(status), changed.length && ` changed ${changed.join(", ")}`),
    notes.map((note) => h(".good", message(note))),
    proof(tests),
    warnings(card.warnings),
  );
}
