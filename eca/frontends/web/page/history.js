// Forking, rewinding and applying, with the dialogs before them and the notice after them.

import { get, post } from "./api.js";
import { bound, button, checkbox, closeDialog, openDialog } from "./controls.js";
import { h } from "./dom.js";
import { message, warnings } from "./pieces.js";

const notices = new Map(); // by thread: `{text, warnings, lastStep, undoStep}`

/** Says what the latest fork, rewind or apply did. It goes when the thread moves on, as Undo would then undo more. */
export function historyNotice({ id, step }) {
  const notice = notices.get(id);
  if (!notice || step > notice.lastStep) return null;
  return h(
    ".done",
    { role: "status" },
    h(".text", message(notice.text), warnings(notice.warnings)),
    notice.undoStep !== undefined && button("Undo", () => undo(id, notice.undoStep)),
    button("✕", () => notices.delete(id), { class: "quiet", "aria-label": "Dismiss" }),
  );
}

function finish(thread, notice) {
  notices.set(thread, notice);
  closeDialog();
  location.hash = `thread/${thread}`;
}

export async function fork(thread, step, result) {
  const forked = await post(`threads/${thread}/fork`, { step, result });
  const text = `Forked into ${forked.workspace || "a worker's folder"}.`;
  finish(forked.thread, { text, warnings: forked.warnings, lastStep: step + 1 });
}

export function forkWithResult(thread, step, realResult) {
  const form = { result: realResult };
  openDialog(
    `Fork with another result at step ${step}`,
    () => [
      h("p", "In the fork, the model sees this text as the call's result. The files are as the real call left them."),
      h("textarea.command", { "aria-label": "Result", rows: 10, spellcheck: "false", ...bound(form, "result") }),
    ],
    () => button("Fork", () => fork(thread, step, form.result), { class: "primary" }),
  );
}

export async function previewRewind(thread, step) {
  const fetchPreview = () => get(`threads/${thread}/steps/${step}/rewind`);
  const form = { preview: await fetchPreview(), force: false };
  async function confirm() {
    const now = await fetchPreview();
    if (JSON.stringify(now) === JSON.stringify(form.preview)) return rewind(thread, step, form.force);
    Object.assign(form, { preview: now, force: false });
    throw new Error("The files have changed since the preview, so nothing was done. Check the new preview.");
  }
  openDialog(
    `Rewind to after step ${step}?`,
    () => describePreview(form),
    () => button("Rewind", confirm, { class: "primary", isOff: form.preview.edited.length > 0 && !form.force }),
  );
}

function describePreview(form) {
  const { restored, removed, edited, warnings: left } = form.preview;
  const files = (title, names) =>
    names.length &&
    h(
      "section",
      { "aria-label": title },
      h("h3", title),
      h(
        "ul.files",
        names.map((name) => h("li", name)),
      ),
    );
  const canForce = edited.length || left.some((text) => text.includes("--force"));
  return [
    h("p", "The conversation and the files go back to how they were after this step. You can undo that."),
    files("Will be restored", restored),
    files("Will be deleted", removed),
    !restored.length && !removed.length && h("p.dim", "No file will change."),
    files("You have edited these since", edited),
    left.length && h("section", h("h3", "Left or stopped"), warnings(left)),
    canForce && checkbox("Force the rewind: overwrite my edits and the files that need --force", bound(form, "force")),
  ];
}

async function rewind(thread, step, force) {
  const done = await post(`threads/${thread}/rewind`, { step, force });
  const files = [names("Restored", done.restored), names("Deleted", done.removed)].join(" ").trim();
  const text = `Rewound to after step ${step}. ${files || "No file was changed."}`;
  finish(thread, { text, warnings: done.warnings, lastStep: done.undo_step + 1, undoStep: done.undo_step });
}

/** If the user has edited a file since, the preview says so and asks. */
async function undo(thread, step) {
  await rewind(thread, step, false).catch((error) =>
    error.edited ? previewRewind(thread, step) : Promise.reject(error),
  );
}

/** A button that merges a fork's or a child's changes into its parent. With `replace`, they replace the parent's. */
export function applyButton(thread, { label = "Apply", replace = false } = {}) {
  async function apply() {
    const {
      parent,
      changed_files: files,
      undo_step: step,
      warnings,
    } = await post(`threads/${thread}/apply`, { replace });
    const text = files.length
      ? `Applied ${thread}. ${names("Changed", files)} No check was run.`
      : "Nothing was changed.";
    finish(parent, { text, warnings, lastStep: step + 1, undoStep: files.length ? step : undefined });
  }
  const title = replace ? "Put these changes in place of the applied ones" : "Merge these changes into the parent";
  return button(label, apply, { key: `apply ${thread}`, title });
}

function names(verb, files) {
  const rest = files.length > 12 ? ` and ${files.length - 12} more` : "";
  return files.length ? `${verb} ${files.slice(0, 12).join(", ")}${rest}.` : "";
}
