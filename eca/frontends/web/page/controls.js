// Buttons, fields, collapsible sections, dialogs and error messages.

import { h } from "./dom.js";
import { message } from "./pieces.js";
import { redraw } from "./redraw.js";

const busy = new Set(); // the keys of the actions that are running
const sections = new Map(); // whether each collapsible section is open
let failure = null;
let describeDialog = null;

export function resetControls() {
  sections.clear();
  failure = describeDialog = null;
}

/** Runs an action, unless one with this key is still running. An error is shown to the user. */
export async function perform(key, action) {
  if (busy.has(key)) return;
  busy.add(key);
  failure = null;
  redraw();
  try {
    await action();
  } catch (error) {
    failure = error.message;
  }
  busy.delete(key);
  redraw();
}

/**
 * A button that runs an action. The second click of a double-click does nothing, unless the button `repeats`,
 * because another button may have taken this one's place by then. A button that `isOff` keeps its focus.
 */
export function button(label, action, { key = label, isOff = false, repeats = false, ...attributes } = {}) {
  const onclick = (event) => void (!isOff && (repeats || event.detail < 2) && perform(key, action));
  const state = { "aria-disabled": (isOff || busy.has(key)) && "true" };
  return h("button", { key, type: "button", onclick, ...state, ...attributes }, label);
}

/** The attributes that tie an input, a textarea or a select to `state[name]`. */
export function bound(state, name, changed = () => {}) {
  const property = typeof state[name] === "boolean" ? "checked" : "value";
  const oninput = ({ target }) => {
    state[name] = target[property];
    changed();
    redraw();
  };
  return { [property]: state[name], oninput };
}

/** A select. `options` holds pairs of a value and its label. */
export function select(label, attributes, options) {
  const option = ([value, text]) => h("option", { key: value, value }, text);
  return h("select", { "aria-label": label, ...attributes }, options.map(option));
}

export const checkbox = (label, attributes) => h("label.check", h("input", { type: "checkbox", ...attributes }), label);

export function onEnter(action) {
  return (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    action();
  };
}

/** Moves the focus among a list's links with the arrow keys, Home and End. `moved` gets the newly focused link. */
export function arrowKeys(moved = () => {}) {
  return (event) => {
    const links = [...event.currentTarget.querySelectorAll("a")];
    const at = links.indexOf(document.activeElement);
    const next = links[{ ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: links.length - 1 }[event.key]];
    if (!next || at < 0) return;
    event.preventDefault();
    next.focus();
    moved(next);
  };
}

/** A collapsible section. `content` is called only while it is open. `key` must be unique in the view. */
export function folded(selector, key, summary, content, isOpenAtFirst = false) {
  if (!sections.has(key)) sections.set(key, Boolean(isOpenAtFirst));
  const open = sections.get(key);
  const ontoggle = ({ target }) => {
    sections.set(key, target.open);
    redraw();
  };
  return h(selector, { key, open, ontoggle }, h("summary", summary), open && h(".body", content()));
}

/** Describes a resource from `load` or `poll`: its value once that has arrived, and its error if it has one. */
export function whenLoaded({ value, error, reload }, describe) {
  return [
    error && h(".problem.row", { role: "alert" }, message(error.message), reload && button("Try again", reload)),
    value === undefined ? !error && h("p.dim", "Loading…") : describe(value),
  ];
}

/** Opens a modal dialog. `content` describes its body, and `actions` its buttons other than Cancel. */
export function openDialog(title, content, actions) {
  const attributes = { key: title, "aria-label": title, oncreate: (dialog) => dialog.showModal(), onclose };
  function onclose() {
    describeDialog = null;
    redraw();
  }
  describeDialog = () => {
    const buttons = h(".row.end", button("Cancel", closeDialog, { autofocus: true }), actions());
    return h("dialog", attributes, h("h2", title), h(".content", content()), errorMessage(), buttons);
  };
  redraw();
}

export function closeDialog() {
  document.querySelector("dialog")?.close();
}

/** The open dialog, or else the latest action's error. */
export const dialogOrError = () => (describeDialog ? describeDialog() : errorMessage());

function errorMessage() {
  const dismiss = button("✕", () => {}, { class: "quiet", "aria-label": "Dismiss" });
  return failure && h(".failure", { role: "alert" }, message(failure), dismiss);
}
