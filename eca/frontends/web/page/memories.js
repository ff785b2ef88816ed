// The facts that eca remembers, each with its sources.

import { load, post } from "./api.js";
import { button, closeDialog, folded, openDialog, whenLoaded } from "./controls.js";
import { h } from "./dom.js";
import { output, threadLink } from "./pieces.js";

/** Shows the memory of a thread's project or, with no thread, that of the server's project and of the demo. */
export function memoriesView({ id: thread }) {
  if (thread) {
    const back = h("p", threadLink(thread, `← Back to ${thread}`));
    return () => h(".page", h("h1", "Memories"), back, memory("This thread's project", { thread }));
  }
  return () => h(".page", h("h1", "Memories"), memory("This project", {}), memory("The demo", { demo: true }));
}

function memory(title, query) {
  const resource = load("memories", { query });
  const forget = async (fact) => {
    await post(`memories/${fact.id}/forget`, query);
    closeDialog();
    resource.reload();
  };
  const cards = (found) =>
    found.length ? found.toReversed().map((fact) => card(fact, forget)) : h("p.dim", "Nothing is remembered.");
  return h("section.facts", { "aria-label": title }, h("h2", title), whenLoaded(resource, cards));
}

function card(fact, forget) {
  const source = ({ ref, title, text }) => {
    const step = fact.steps[ref];
    const link = step !== undefined && h("a", { href: `#thread/${fact.thread}/${step}` }, `Step ${step}`);
    return h(
      ".source",
      folded("details", `${fact.id} ${ref}`, [h("code", ref), ` ${title}`], () => output(text)),
      link,
    );
  };
  const confirm = () =>
    openDialog(
      "Forget this fact?",
      () => [h("p", fact.content), h("p.dim", "The older facts that it replaced go too. This cannot be undone.")],
      () => button("Forget it", () => forget(fact), { class: "primary" }),
    );
  return h(
    "article.fact",
    { key: fact.id, class: fact.superseded_by && "old" },
    h("header", h("p", fact.key && h("b", `${fact.key}: `), fact.content), button("Forget", confirm)),
    h(
      "p.dim",
      `${fact.id} · ${new Date(fact.at).toLocaleString()}`,
      fact.thread && [" · from thread ", threadLink(fact.thread)],
      fact.superseded_by && ` · superseded by ${fact.superseded_by}`,
    ),
    fact.stale.length && h("p.warn", `Stale: ${fact.stale.join(", ")} changed since.`),
    fact.evidence.map(source),
  );
}
