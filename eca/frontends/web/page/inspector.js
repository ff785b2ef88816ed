// One step in full, with the buttons that fork or rewind there.

import { load } from "./api.js";
import { button, folded, whenLoaded } from "./controls.js";
import { diff } from "./diff.js";
import { h } from "./dom.js";
import { fork, forkWithResult, previewRewind } from "./history.js";
import { duration, facts, json, output, proof, threadLink, todos, tokens } from "./pieces.js";
import { callArguments, requestView } from "./request.js";

export function inspector(feed, number) {
  const [step, details] = [feed.step(number), load(`threads/${feed.id}/steps/${number}`)];
  if (!step) return whenLoaded(details, () => h("p.dim", "Loading…"));
  const result = details.value?.exhibits.findLast((each) => each.kind === "result");
  const isToolResult = result && ["run_tool", "record"].includes(step.node);
  const neighbour = (label, other) =>
    feed.step(other) && h("a", { key: label, href: `#thread/${feed.id}/${other}` }, label);
  return h(
    ".inspector",
    h(
      "header",
      h("h2", `Step ${number} · ${step.node ?? "input"}`),
      neighbour("‹ Previous", number - 1),
      neighbour("Next ›", number + 1),
    ),
    h("p", step.summary),
    facts(new Date(step.at).toLocaleString(), duration(step.seconds), tokens(step.usage)),
    step.next && h("p.dim", `Goes to ${step.next}: ${step.why}`),
    h(
      ".row",
      button("Fork after this step", () => fork(feed.id, number)),
      button("Rewind to after this step", () => previewRewind(feed.id, number)),
      isToolResult && button("Fork with another result", () => forkWithResult(feed.id, number, result.record.text)),
    ),
    whenLoaded(details, (value) => sections(value, step)),
  );
}

function sections({ call, exhibits, request, request_sent: isSent, ...details }, step) {
  const section = (title, content, isOpen) => folded("details", `${step.step} ${title}`, title, content, isOpen);
  const patch = exhibits.findLast((each) => each.diff)?.diff;
  const requestTitle = isSent ? "Model request, exactly as sent" : "Conversation at this step";
  return [
    call && section(`Tool call: ${call.name}`, () => callArguments(call.arguments), true),
    patch && section("File diff", () => diff(patch, `${step.step} diff`), true),
    exhibits.map((each) => section(exhibitTitle(each), () => exhibit(each), each.output || each.kind === "reply")),
    !step.in_workflow && section(requestTitle, () => requestView(request, `${step.step} request`), isSent),
    section("State", () => [todos(details.todos), json(details.state)]),
  ];
}

function exhibitTitle({ ref, kind, record }) {
  const name = { reply: "Model reply", hook: `${record.event} hook` }[kind] ?? `Evidence: ${kind}`;
  return `${name}${record.source === "edited" ? ", edited by you" : ""} (${ref})`;
}

function exhibit({ ref, record, output: printed }) {
  const text = printed ?? record.text;
  const readable = [
    record.reasoning && h("p.reasoning", record.reasoning),
    record.command && h("pre", `$ ${record.command}`),
    text && output(text),
    record.calls?.map((call) => [h("b", call.name), callArguments(call.arguments)]),
    record.thread && h("p", threadLink(record.thread, `Open thread ${record.thread}`)),
    proof(record.proof),
  ].flat();
  if (!readable.some(Boolean)) return json(record);
  return [readable, folded("details.raw", `${ref} stored`, "As stored", () => json(record))];
}
