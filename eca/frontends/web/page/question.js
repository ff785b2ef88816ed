// The form for the approval or question that a thread waits for.

import { post } from "./api.js";
import { bound, button, onEnter, perform } from "./controls.js";
import { diff, isPatch } from "./diff.js";
import { h } from "./dom.js";
import { count, message, threadLink } from "./pieces.js";

/** Returns a function that describes the form. Its buttons come after all that is asked, and scroll with it. */
export function questionForm() {
  let form = {};
  return (thread) => {
    const waiting = thread.waiting ?? thread.waiting_all[0];
    if (!waiting) return null;
    const asker = waiting.thread ?? thread.id;
    const key = `${asker} ${waiting.step}`;
    if (form.key !== key) form = { key, text: "", command: waiting.command ?? "", isEditing: false };
    const settle = (verb, more) => post(`threads/${asker}/${verb}`, { step: waiting.step, ...more });
    const others = thread.waiting_all.length - 1;
    return h(
      ".question",
      { key, role: "group", "aria-label": "Waiting for you", tabindex: 0 },
      h(
        ".asked",
        waiting.thread && h("p.dim", threadLink(asker), " asks.", others > 0 && ` ${others} more wait after it.`),
        asked(waiting, form),
      ),
      h("p.more", { "aria-hidden": "true" }, "↓ Scroll to the end to answer"),
      h(".answers", waiting.kind === "question" ? answers(waiting, form, settle) : approval(waiting, form, settle)),
    );
  };
}

function asked({ prompt, command, detail, reason }, form) {
  const isOnlyCommand = prompt === `Run \`${command}\`?`;
  const lines = form.command.split("\n").length;
  const editor = { "aria-label": "Command", rows: lines, spellcheck: "false", oncreate: (field) => field.focus() };
  return [
    h("p.prompt", isOnlyCommand ? `Run this command${lines > 1 ? ` of ${count(lines, "line")}` : ""}?` : prompt),
    form.isEditing && h("textarea.command", { ...editor, ...bound(form, "command") }),
    !form.isEditing && isOnlyCommand && h("pre.command", command),
    detail && (isPatch(detail) ? diff(detail) : h("pre.detail", detail)),
    reason && h(".dim.reason", message(reason)),
  ];
}

function approval({ command, rules }, form, settle) {
  const isChanged = Boolean(command) && form.command !== command;
  const approve = () => settle("approve", isChanged ? { command: form.command } : {});
  const reject = () => settle("reject", { text: form.text });
  const always = `Always allow ${rules.join(" and ")}`;
  const toggleEditor = () => Object.assign(form, { isEditing: !form.isEditing, command });
  const onkeydown = onEnter(() => form.text && perform("Reject", reject));
  const reason = { "aria-label": "Reason", placeholder: "Why not, or what to do instead", onkeydown };
  return [
    h(
      ".row",
      button(isChanged ? "Run my command" : "Approve", approve, { key: "approve", class: "primary" }),
      rules.length && !isChanged && button(always, () => settle("approve", { always: true })),
      command && button(form.isEditing ? "Discard my edit" : "Edit the command", toggleEditor, { key: "edit" }),
    ),
    h(".row", h("input", { ...reason, ...bound(form, "text") }), button("Reject", reject)),
  ];
}

function answers({ options }, form, settle) {
  const answer = () => form.text.trim() && settle("answer", { text: form.text });
  const onkeydown = onEnter(() => perform("Answer", answer));
  const placeholder = options.length ? "Or type another answer" : "Your answer";
  const field = h("textarea", { rows: 1, "aria-label": "Your answer", placeholder, onkeydown, ...bound(form, "text") });
  return [
    options.length &&
      h(
        ".row",
        options.map((text) => button(text, () => settle("answer", { text }))),
      ),
    h(".row", field, button("Answer", answer, { class: "primary" })),
  ];
}
