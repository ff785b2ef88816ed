// The view of one thread: its conversation, changes, children, steps and graph.

import { load, post } from "./api.js";
import { childrenLabel, childrenPanel } from "./children.js";
import { Composer } from "./composer.js";
import { button } from "./controls.js";
import { changes } from "./diff.js";
import { h } from "./dom.js";
import { Feed } from "./feed.js";
import { graphPanel } from "./graph.js";
import { header } from "./header.js";
import { historyNotice } from "./history.js";
import { inspector } from "./inspector.js";
import { message, threadLink, todos, warnings } from "./pieces.js";
import { questionForm } from "./question.js";
import { timelinePanel } from "./timeline.js";
import { transcriptPanel } from "./transcript.js";

export function threadView({ id, left }) {
  const feed = new Feed(id, left);
  load("graph"); // so that it does not wait behind the steps of a long thread
  const [transcript, timeline] = [transcriptPanel(feed), timelinePanel(feed)];
  const [children, question] = [childrenPanel(), questionForm()];
  const composer = new Composer(id, (text, mode) => post(`threads/${id}/say`, { text, mode, step: feed.details.step }));

  /** `part` is a step's number, the name of a tab, or undefined for the conversation. */
  return (part) => {
    const thread = feed.details;
    if (!thread) return h(".page", feed.problem ? h(".bad", message(feed.problem)) : h("p.dim", "Loading…"));
    document.title = `${thread.status === "waiting" ? "● " : ""}${thread.title} · eca`;
    const number = /^\d+$/.test(part) ? Number(part) : null;
    const chosen = feed.step(number);
    const version = `${thread.step} ${thread.status} ${thread.awaited[0]?.step}`;
    const panel =
      (number !== null && inspector(feed, number)) ||
      (part === "changes" && changes(load(`threads/${id}/diff`, { version }), "changes")) ||
      (part === "children" && children(thread));
    const onkeydown = ({ key, target }) => {
      if (key === "Escape" && panel && !target.matches("input, textarea")) location.hash = `thread/${id}`;
    };
    return h(
      ".live",
      {
        onkeydown,
        "data-shown": ["children", "steps", "graph"].includes(part) ? part : panel ? "panel" : "transcript",
      },
      header(thread),
      tabs(thread, part, number),
      transcript(),
      panel && h("section.panel", { key: part }, panel),
      h(".dock", h(".pending", notices(feed)), question(thread), messageBox(composer, thread)),
      timeline(number),
      graphPanel(feed, chosen),
    );
  };
}

function tabs(thread, part, number) {
  const tab = (name, label, className) => {
    const href = `#thread/${thread.id}${name ? `/${name}` : ""}`;
    return (
      label && h("a", { key: label, href, class: className, "aria-current": name === (part ?? "") && "page" }, label)
    );
  };
  return h(
    "nav.tabs",
    { "aria-label": "Parts of the thread" },
    tab("", "Conversation"),
    tab("changes", "Changes"),
    tab("children", childrenLabel(thread)),
    tab("steps", "Steps", "narrow"),
    tab("graph", "Graph", "narrow"),
    number !== null && tab(part, `Step ${number}`),
  );
}

function notices({ details: thread, problem }) {
  const stage = thread.awaited.find((child) => child.thread === thread.open_stage);
  const progress = Object.entries(thread.progress).map(([status, number]) => `${number.toLocaleString()} ${status}`);
  const running = thread.processes.map(([name, command]) => `${name} (\`${command}\`)`).join(", ");
  const stop = button("Stop processes", () => post(`threads/${thread.id}/stop-processes`));
  return [
    problem && h(".offline.warn", { role: "status" }, message(problem)),
    historyNotice(thread),
    thread.next && !thread.waiting && todos(thread.todos.filter((todo) => /pending|in_progress/.test(todo.status))),
    stage?.next && h("p.notice.stage", "The stage ", threadLink(stage.thread, stage.title), ` is at ${stage.next}.`),
    !stage && progress.length && h("p.notice.progress", `Children: ${progress.join(", ")}`),
    running && h(".row.notice", message(`In the background: ${running}`), stop),
    thread.queued && h("p.notice.queued", `Queued: ${thread.queued}`),
    thread.stopped_at && h("p.warn.stopped", thread.stopped_at),
    thread.next && warnings(thread.warnings),
  ];
}

/** The box stays while the thread waits. What it sends is then queued, and never taken as the answer. */
function messageBox(composer, { status, next, model, mode }) {
  const isQueued = ["running", "queued", "waiting"].includes(status);
  const placeholder = isQueued ? "Queue a message" : next ? "Say what to do from here" : "Follow up";
  const modes = model === "demo" || isQueued ? [] : ["code", "plan", "chat"];
  return composer.describe({ modes, defaultMode: mode, placeholder, verb: isQueued ? "Queue" : "Send" });
}
