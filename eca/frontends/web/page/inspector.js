// The inspector panel, which shows one checkpoint in full and can fork or rewind there.

import { get, post } from "./api.js";
import { button, folded, h, toast } from "./dom.js";
import { diff, duration, json, output, prose, todos, tokens } from "./pieces.js";

export async function inspect(thread, step, parent, close) {
  const moment = await get(`threads/${thread}/steps/${step.step}`);
  const { call, exhibits, request } = moment;
  const facts = [new Date(step.at).toLocaleString(), step.node && parent && duration(parent.at, step.at), tokens(step.usage)];
  const changes = exhibits.findLast((each) => each.diff)?.diff;
  const requestTitle = moment.request_sent ? "Model request, exactly as sent" : "Conversation at this step";
  return [
    h(
      "header",
      h("h3", `Step ${step.step} · ${step.node ?? "input"}`),
      button("button", "Fork here", () => fork(thread, step.step)),
      button("button", "Rewind here", () => rewind(thread, step.step).then(close)),
      h("button.quiet", { onclick: close, "aria-label": "Close" }, "✕"),
    ),
    h("p", step.summary),
    h("p.dim", facts.filter(Boolean).join(" · ")),
    step.next && h("p.dim", `Goes to ${step.next}: ${step.why}`),
    call && folded("details", `Tool call: ${call.name}`, () => json(JSON.parse(call.arguments)), true),
    changes && folded("details", "File diff", () => diff(changes), true),
    exhibits.map(exhibit),
    folded("details", requestTitle, () => json(request)),
    folded("details", "State", () => [todos(moment.todos), json(moment.state)]),
  ];
}

function exhibit({ ref, kind, record, output: printed }) {
  const text = printed ?? record.text;
  const content = () => [
    record.reasoning && h("p.reasoning", record.reasoning),
    text && (kind === "reply" ? prose(text) : output(text)),
    record.calls?.map((call) => h("pre", `${call.name} ${call.arguments}`)),
    text || record.calls ? folded("details", "As stored", () => json(record)) : json(record),
  ];
  const title = kind === "reply" ? "Model reply" : `Evidence: ${kind}`;
  return folded("details", [title, " ", h("code", ref)], content, kind !== "intent");
}

async function fork(thread, step) {
  const forked = await post(`threads/${thread}/fork`, { step });
  toast([`Forked into ${forked.workspace || "a worker's folder"}.`, ...forked.warnings].join(" "));
  location.hash = `thread/${forked.thread}`;
}

async function rewind(thread, step, force = false) {
  try {
    const { restored, removed, warnings, undo_step: undo } = await post(`threads/${thread}/rewind`, { step, force });
    const done = Object.entries({ Restored: restored, Removed: removed }).filter(([, names]) => names.length);
    const files = done.map(([verb, names]) => `${verb} ${names.join(", ")}.`).join(" ") || "No file was changed.";
    toast([files, ...warnings, `To undo this, rewind to step ${undo}.`].join(" "));
  } catch (error) {
    if (!error.edited) throw error;
    if (confirm(`You have edited ${error.edited} since that step. Overwrite your edits? You can undo this too.`)) {
      await rewind(thread, step, true);
    }
  }
}
