// A thread's title, and the buttons that run and stop it.

import { link, post } from "./api.js";
import { button, closeDialog, openDialog } from "./controls.js";
import { h } from "./dom.js";
import { modelName, pill, threadLink, tokens } from "./pieces.js";

export function header(thread) {
  const { id, status, title, parent, relation } = thread;
  const workflow = thread.workflow && `workflow ${thread.workflow}`;
  const about = [id, workflow, modelName(thread.model), thread.agent, tokens(thread.usage)];
  const line = [...about, thread.repository ?? thread.workspace].filter(Boolean).join(" · ");
  return h(
    "header.thread",
    h(
      ".about",
      h("h1", pill(status), h("span.title", { title }, title)),
      h("p.dim", { title: line }, parent && [`${relation ?? "fork"} of `, threadLink(parent), " · "], line),
    ),
    h(
      ".row.links",
      parent && thread.forked_at !== null && h("a", { key: "compare", href: `#compare/${parent}/${id}` }, "Compare"),
      h("a", { href: `#memories/${id}` }, "Memories"),
      h("a", { href: link(`threads/${id}/trace`), download: `${id}.jsonl` }, "Trace"),
    ),
    h(".row.run", runButtons(thread)),
  );
}

/** Step and Stop are last, so that they keep their place whichever other buttons come and go. */
function runButtons({ id, runner, status, next, can_retry: canRetry }) {
  const resume = (label, how, options) => button(label, () => post(`threads/${runner}/resume`, how), options);
  const isRunning = ["running", "queued"].includes(status);
  const isPaused = ["interrupted", "error"].includes(status);
  const stepTitle = `Run only the next node, ${next}`;
  return [
    next && !isRunning && runner === id && button("Abandon", () => confirmAbandon(id), { class: "quiet" }),
    canRetry && resume("Retry", { retry: true }, { class: "primary", title: "Run again what failed" }),
    status === "limit" && resume("Double the budgets", { double: true }, { class: "primary" }),
    (isRunning || isPaused) &&
      resume("Step", { one_step: true }, { isOff: isRunning, repeats: true, title: stepTitle }),
    isPaused && resume("Resume", {}, { class: "primary wide" }),
    isRunning && button("Stop", () => post(`threads/${runner}/stop`), { class: "wide" }),
  ];
}

function confirmAbandon(id) {
  const abandon = () => post(`threads/${id}/abandon`).then(closeDialog);
  openDialog(
    "Abandon this task?",
    () => h("p", "The task and its open todos are dropped. The files stay as they are."),
    () => button("Abandon the task", abandon, { class: "primary" }),
  );
}
