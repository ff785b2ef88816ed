// The views that do not update live: start, demo, memories and compare.

import { get, post } from "./api.js";
import { composer } from "./asking.js";
import { fill, folded, h } from "./dom.js";
import { diff, model, output, pill, prose, tokens } from "./pieces.js";
import { load } from "./thread.js";
import { Transcript } from "./transcript.js";

const EXAMPLES = [
  "Calculate 17 × 23 and remember the result as launch score.",
  "What do you remember about launch score?",
  "What time is it in Tokyo?",
];
const DEMO = "Demo needs no key. It is a deterministic planner, not a language model, and cannot touch your files.";

export function startView({ main, about }) {
  const box = composer(about.model ? ["code", "plan", "chat", "demo"] : ["demo"], async (text, mode) => {
    location.hash = `thread/${(await post("threads", { text, mode })).id}`;
  });
  if (about.model) box.mode.value = about.mode;
  box.text.placeholder = "Describe a task, or ask a question";
  const where = about.model ? `${about.workspace} · ${model(about.model)}` : "No model is set. Run `eca` once to choose one.";
  const memories = h("p", h("a", { href: "#memories" }, "What eca remembers of this project"));
  fill(main, h(".view.page", h("h1", "Start a task"), h(".dim", prose(where)), box.element, examples(box), memories));
  box.text.focus();
}

/** Shows the demo, which is all that a visitor with no token may use. */
export function demoView({ main }, refusal) {
  const replies = h(".cards");
  const box = composer(["demo"], async (message) => {
    const { reply, trace } = await post("run", { message, mode: "demo" });
    const path = trace.map((step) => step.node).filter(Boolean).join(" → ");
    replies.append(h(".user", message), prose(reply), h("p.notice", path));
  });
  const locked = h(".warn", prose(`Your threads are not shown. ${refusal}`));
  fill(main, h(".view.page", h("h1", "Try the demo"), locked, replies, box.element, examples(box)));
}

function examples(box) {
  const use = (text) => {
    [box.text.value, box.mode.value] = [text, "demo"];
    box.text.focus();
  };
  return h(".examples", h("p.dim", DEMO), EXAMPLES.map((text) => h("button", { onclick: () => use(text) }, text)));
}

export async function memoriesView({ main, left }, thread) {
  const facts = await get("memories", thread ? { thread } : {});
  const source = ({ ref, title, text }) => folded("details", ["Source ", h("code", ref), ` ${title}`], () => output(text));
  const card = (fact) =>
    h(
      `article.fact.${fact.superseded_by ? "old" : ""}`,
      h("p", fact.key && h("b", `${fact.key}: `), fact.content),
      h("p.dim", `${fact.id} · ${new Date(fact.at).toLocaleString()}`, fact.superseded_by && ` · superseded by ${fact.superseded_by}`),
      fact.stale.length && h("p.warn", `Stale: ${fact.stale.join(", ")} changed since.`),
      fact.evidence.map(source),
    );
  const cards = facts.length ? facts.reverse().map(card) : h("p.dim", "Nothing is remembered for this project.");
  if (!left.aborted) fill(main, h(".view.page", h("h1", "Memories"), thread && back(thread), cards));
}

export async function compareView({ main, left }, id) {
  const fork = await load(id);
  const at = fork.details.forked_at;
  const sides = await Promise.all([side("Parent", await load(fork.details.parent), at), side("Fork", fork, at)]);
  if (!left.aborted) fill(main, h(".view.page.wide", h("h1", `Since step ${at}`), back(id), h(".sides", sides)));
}

async function side(role, { details, branch }, at) {
  const patch = await get(`threads/${details.id}/diff`, { start: at });
  const steps = branch.filter((step) => step.step > at);
  const transcript = new Transcript(details.id);
  // The first results after the fork may belong to calls from before it, so include the reply that made those calls.
  const reply = branch.findLast((step) => step.step <= at && step.cards?.[0].calls);
  const isOpen = steps.find((step) => step.cards)?.cards[0].kind === "result";
  transcript.show(isOpen && reply ? [reply, ...steps] : steps);
  const facts = [`${steps.length} steps`, model(details.model), tokens(details.usage)];
  return h(
    "section",
    { "aria-label": role },
    h("h2", `${role} `, h("a", { href: `#thread/${details.id}` }, details.id), " ", pill(details.status)),
    h("p.dim", facts.filter(Boolean).join(" · ")),
    diff(patch) || h("p.dim", "No file has changed."),
    transcript.element,
  );
}

const back = (thread) => h("p", h("a", { href: `#thread/${thread}` }, `← Back to ${thread}`));
