// The user's input: the message box, and the form for the approval or question that a thread waits for.

import { post } from "./api.js";
import { button, h } from "./dom.js";
import { diff, prose } from "./pieces.js";

const MODES = { code: "Code", plan: "Plan", chat: "Chat", demo: "Demo" };

/** Builds the message box. `send` is called with the text and the mode; if it fails, the text stays in the box. */
export function composer(modes, send) {
  const text = h("textarea", { rows: 2, "aria-label": "Message", onkeydown, oninput: keep });
  const place = location.hash;
  text.value = sessionStorage.getItem(place) ?? "";
  const mode = h("select", { "aria-label": "Mode" }, modes.map((value) => h("option", { value }, MODES[value])));
  const submit = button("button.primary", "Send", async () => {
    const sent = text.value;
    if (!sent.trim()) return;
    await send(sent, mode.value);
    text.value = text.value.startsWith(sent) ? text.value.slice(sent.length) : text.value;
    keep();
  });
  function keep() {
    sessionStorage.setItem(place, text.value);
  }
  function onkeydown(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    submit.click();
  }
  return { element: h(".composer", text, h(".row", mode, submit)), text, mode };
}

export function question({ id, waiting }) {
  const settle = (verb, more) => post(`threads/${waiting.thread ?? id}/${verb}`, { step: waiting.step, ...more });
  const reason = h("input", { "aria-label": "Reason", placeholder: "Why not, or what to do instead" });
  const reject = button("button", "Reject", () => settle("reject", { text: reason.value }));
  reason.addEventListener("keydown", (event) => event.key === "Enter" && reason.value && reject.click());
  const approval = [
    button("button.primary", "Approve", () => settle("approve")),
    waiting.rules.length &&
      button("button", `Always allow ${waiting.rules.join(" and ")}`, () => settle("approve", { always: true })),
    reason,
    reject,
  ];
  const options = waiting.options.map((text) => button("button", text, () => settle("answer", { text })));
  return h(
    ".question",
    { role: "group", "aria-label": "Waiting for you" },
    h(
      ".asked",
      h("p.prompt", waiting.prompt), // prose() would hide a command's own backticks
      waiting.detail && (waiting.detail.startsWith("--- ") ? diff(waiting.detail) : h("pre", waiting.detail)),
      waiting.reason && h(".dim", prose(waiting.reason)),
    ),
    h(".row", waiting.kind === "question" ? options : approval),
  );
}
