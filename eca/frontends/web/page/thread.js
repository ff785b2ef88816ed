// The view of one thread, which updates as the thread runs.

import { get, link, post } from "./api.js";
import { composer, question } from "./asking.js";
import { button, fill, h, toast } from "./dom.js";
import { Graph } from "./graph.js";
import { inspect } from "./inspector.js";
import { model, pill, todos, tokens } from "./pieces.js";
import { Timeline } from "./timeline.js";
import { Transcript } from "./transcript.js";

/** Returns `tip` and the steps that lead to it, oldest first. */
export function branchTo(tip, steps) {
  const branch = [];
  for (let step = tip; step; step = steps.get(step.parent)) branch.push(step);
  return branch.reverse();
}

export async function load(id, query) {
  const [details, entries] = await Promise.all([get(`threads/${id}`), get(`threads/${id}/steps`, query)]);
  const steps = new Map(entries.map((step) => [step.step, step]));
  return { details, steps, branch: branchTo(entries.at(-1), steps) };
}

export async function threadView(page, id) {
  // Show the last steps of a long thread first, and load the rest afterwards.
  const end = await load(id, { last: 150 });
  if (page.left.aborted) return;
  const view = new ThreadView(page, id, end);
  if (!end.steps.has(0)) view.complete(await get(`threads/${id}/steps`));
}

class ThreadView {
  #header = h("header.thread");
  #pending = h(".pending");
  #inspector = h(".inspector", { hidden: true });
  #offline = h("p.offline.warn", { hidden: true }, "Not connected, so this may be out of date. Trying again…");
  #chosen = null;
  #events = null;

  constructor({ main, about, left }, id, { details, steps, branch }) {
    Object.assign(this, { id, steps, branch });
    this.graph = new Graph(about);
    this.transcript = new Transcript(id);
    this.timeline = new Timeline(steps, (step) => this.#choose(step));
    this.box = composer(["code", "plan", "chat"], (text, mode) =>
      post(`threads/${this.details.waiting?.thread ?? id}/say`, {
        text,
        mode,
        step: (this.details.waiting ?? this.details).step,
      }),
    );
    const talk = h("section.talk", this.transcript.element, this.#offline, this.#pending, this.box.element);
    const checkpoints = h("section.steps", h("h2", "Checkpoints"), this.timeline.element, this.#inspector);
    fill(main, h(".view.live", this.#header, this.graph.element, talk, checkpoints));
    this.#status(details);
    this.transcript.show(branch);
    this.timeline.show(branch);
    this.#listen(left);
    document.addEventListener("visibilitychange", () => this.#listen(left), { signal: left });
    left.addEventListener("abort", () => this.#listen(left));
  }

  complete(entries) {
    const known = new Map([...entries.map((step) => [step.step, step]), ...this.steps]);
    this.steps.clear();
    known.forEach((step, number) => this.steps.set(number, step));
    this.branch = branchTo(this.branch.at(-1), this.steps);
    for (const list of [this.transcript, this.timeline]) list.show(this.branch);
    this.#light();
  }

  /**
   * Opens the event stream from the last step, using the newest token.
   * A hidden tab closes its stream, because a browser allows only six connections to a server.
   */
  #listen(left) {
    this.#events?.close();
    if (document.hidden || left.aborted) return;
    const events = new EventSource(link(`threads/${this.id}/events`, { after: this.branch.at(-1).step }));
    const on = (name, take) => events.addEventListener(name, (event) => take(JSON.parse(event.data)));
    on("steps", (news) => this.#steps(news));
    on("status", (now) => this.#status(now));
    on("stream", (stream) => this.transcript.stream(stream));
    events.onopen = () => {
      this.#offline.hidden = true;
      this.transcript.stream({});
    };
    events.onerror = () => {
      this.#offline.hidden = false;
      events.close();
      setTimeout(() => this.#listen(left), 1500);
    };
    this.#events = events;
  }

  #steps(news) {
    const goesOn = news.every((step, n) => step.parent === (news[n - 1] ?? this.branch.at(-1)).step);
    for (const step of news) this.steps.set(step.step, step);
    if (goesOn) this.branch.push(...news);
    else this.branch = branchTo(news.at(-1), this.steps);
    for (const list of [this.transcript, this.timeline]) goesOn ? list.extend(news) : list.show(this.branch);
    this.#light();
  }

  #status(now) {
    const before = this.details;
    this.details = now;
    fill(this.#header, header(now));
    document.title = `${now.status === "waiting" ? "● " : ""}${now.title} · eca`;
    if (now.mode !== before?.mode) this.box.mode.value = now.mode;
    this.box.mode.hidden = now.model === "demo" || now.status === "running";
    this.box.element.hidden = Boolean(now.waiting) && now.waiting.kind !== "question";
    this.box.text.placeholder = placeholder(now);
    const standing = (details) => details && [details.step, details.status, details.queued, details.waiting?.thread, details.waiting?.step].join();
    if (standing(now) !== standing(before)) {
      const open = now.todos.filter((todo) => !["completed", "skipped"].includes(todo.status));
      fill(
        this.#pending,
        now.next && !now.waiting && todos(open),
        now.queued && h("p.notice", `Queued: ${now.queued}`),
        now.status === "error" && h("p.bad", now.warnings.join(" ")),
        now.waiting && question(now),
      );
    }
    this.#light();
  }

  #light() {
    const [chosen, last] = [this.#chosen, this.branch.at(-1)];
    if (chosen) this.graph.show(branchTo(chosen, this.steps), chosen.node, false);
    else this.graph.show(this.branch, last.next ?? last.node, this.details.status === "running");
  }

  async #choose(step) {
    this.#chosen = step;
    this.#light();
    try {
      const content = step && (await inspect(this.id, step, this.steps.get(step.parent), () => this.#choose(null)));
      if (this.#chosen !== step) return;
      fill(this.#inspector, content).hidden = !step;
      this.timeline.mark(step?.step);
    } catch (error) {
      toast(error.message, "bad");
    }
  }
}

function header({ id, status, title, parent, ...thread }) {
  const act = (label, verb, body) => button("button", label, () => post(`threads/${id}/${verb}`, body));
  const facts = [id, model(thread.model), thread.agent, tokens(thread.usage), thread.repository ?? thread.workspace];
  return [
    h(".about", h("h1", pill(status), h("span", title)), h("p.dim", facts.filter(Boolean).join(" · "))),
    h(
      ".row",
      ["running", "queued"].includes(status) && act("Stop", "stop"),
      ["interrupted", "error"].includes(status) && act("Resume", "resume"),
      status === "limit" && act("Double the budgets", "resume", { double: true }),
      parent && thread.forked_at !== null && h("a.button", { href: `#compare/${id}` }, "Compare with parent"),
      h("a.button", { href: `#memories/${id}` }, "Memories"),
      h("a.button", { href: link(`threads/${id}/trace`), download: `${id}.jsonl` }, "Trace"),
    ),
  ];
}

function placeholder({ status, waiting, next }) {
  if (waiting) return "Type an answer";
  if (status === "running") return "Queue a message for the next step";
  return next ? "Say what to do from here" : "Follow up";
}
