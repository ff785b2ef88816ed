// One thread's status, steps and streamed output, kept up to date from the server's events.

import { get, link, sleep } from "./api.js";
import { redraw } from "./redraw.js";

const FIRST_STEPS = 150;
const PROBLEMS = {
  401: "The server was restarted and has a new token. Open the link that `eca serve` printed; your draft is kept.",
  404: "This thread was removed.",
};

export class Feed {
  details = null;
  steps = []; // of every branch, by number
  branch = []; // the steps that lead to the latest one
  stream = {};
  problem = ""; // why the rest may be out of date
  #byNumber = new Map();
  #left;

  /** Follows the thread until `left` aborts. */
  constructor(id, left) {
    this.id = id;
    this.#left = left;
    this.#follow();
  }

  step(number) {
    return this.#byNumber.get(number);
  }

  /** Returns `tip` and the steps that lead to it, oldest first. */
  branchTo(tip) {
    const branch = [];
    for (let step = tip; step; step = this.step(step.parent)) branch.push(step);
    return branch.reverse();
  }

  /** A hidden tab has no event stream, because a browser allows only six connections to a server. */
  async #follow() {
    while (!this.#left.aborted) {
      try {
        if (!document.hidden) await this.#connect();
      } catch (error) {
        this.problem = (this.details && PROBLEMS[error.status]) || error.message;
        redraw();
        if (error.status === 404) return;
        await sleep(700);
      }
      await sleep(300);
    }
  }

  /** The end of a long thread is shown first, and the rest is loaded afterwards. */
  async #connect() {
    const path = `threads/${this.id}`;
    const lastSteps = this.details ? [] : get(`${path}/steps`, { last: FIRST_STEPS });
    const [details, steps] = await Promise.all([get(`${path}/live`), lastSteps]);
    Object.assign(this, { details, stream: {}, problem: "" });
    this.#add(steps);
    if (!this.step(0)) this.#add(await get(`${path}/steps`));
    if (!this.#left.aborted) await this.#listen();
  }

  /** Resolves when the event stream has ended. */
  #listen() {
    const events = new EventSource(link(`threads/${this.id}/events`, { after: this.steps.at(-1).step }));
    const on = (name, take) =>
      events.addEventListener(name, ({ data }) => {
        take(JSON.parse(data));
        redraw();
      });
    on("steps", (steps) => this.#add(steps));
    on("status", (details) => (this.details = details));
    on("stream", (stream) => (this.stream = stream));
    const listening = new AbortController();
    return new Promise((end) => {
      events.onerror = end;
      document.addEventListener("visibilitychange", end, { signal: listening.signal });
      this.#left.addEventListener("abort", end, { signal: listening.signal });
    }).finally(() => {
      listening.abort();
      events.close();
    });
  }

  #add(steps) {
    for (const step of steps) if (!this.step(step.step)) this.#byNumber.set(step.step, step);
    this.steps = [...this.#byNumber.values()].sort((one, other) => one.step - other.step);
    this.branch = this.branchTo(this.steps.at(-1));
    redraw();
  }
}
