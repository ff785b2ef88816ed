// Small descriptions that the views share.

import { h } from "./dom.js";

const MARKDOWN_TAGS = /^(p|h[1-6]|[uo]l|li|blockquote|pre|code|em|strong|s|a|br|hr|table|thead|tbody|t[rhd])$/;

export const pill = (status) => h("span.pill", { class: status }, status);

export const json = (value) => h("pre", JSON.stringify(value, null, 2));

export const output = (text) => h("pre", text.replace(/\x1b\[[\d;]*m/g, ""));

export const modelName = (name) => (name === "demo" ? "demo (a deterministic planner, not a language model)" : name);

export const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

export const facts = (...parts) => h("p.dim", parts.filter(Boolean).join(" · "));

export const threadLink = (id, label = id) => h("a", { href: `#thread/${id}` }, label);

export const warnings = (texts = []) => texts.map((text) => h(".warn", message(text)));

export function tokens(usage) {
  const { input_tokens: sent = 0, output_tokens: written = 0, cost } = usage ?? {};
  const price = cost ? ` · $${cost.toFixed(4)}` : "";
  return sent + written ? `${sent.toLocaleString()} tokens in, ${written.toLocaleString()} out${price}` : "";
}

export function duration(seconds) {
  if (seconds == null) return "";
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  return seconds < 120 ? `${seconds.toFixed(1)} s` : `${Math.round(seconds / 60).toLocaleString()} min`;
}

/** One of eca's own messages, in which backticks mark code. */
export function message(text) {
  return h(
    "p.message",
    text.split(/`([^`\n]+)`/).map((part, n) => (n % 2 ? h("code", part) : part)),
  );
}

/** Shows the tree that the server parsed from Markdown. */
export function markdown(tree) {
  function node(each) {
    if (typeof each === "string") return each;
    const [tag, { href, start, class: alignment }, ...children] = each;
    if (!MARKDOWN_TAGS.test(tag) || (tag === "a" && !/^(https?:\/\/|mailto:)/i.test(href))) return children.map(node);
    const attributes = tag === "a" ? { href, title: href, target: "_blank", rel: "noopener noreferrer" } : { start };
    return h(tag, { ...attributes, class: alignment }, children.map(node));
  }
  return h(".prose", tree.map(node));
}

export function todos(items) {
  const marks = { pending: "○", in_progress: "◐", completed: "●", skipped: "–" };
  const row = ({ id, status, content }) => h("li", { key: id, class: status }, `${marks[status]} ${content}`);
  return items.length && h("ul.todos", items.map(row));
}

const PROOF_LEVELS = { proved: "Proved", passes: "Passes, not proved", none: "Not proved" };
const TEST_LISTS = [
  ["broken", "Broken", "bad"],
  ["fixed", "Fixed", "good"],
  ["removed", "Removed or rewritten", "warn"],
  ["unknown", "Cause unknown", "warn"],
  ["already_failing", "Failed before too", ""],
];

export function proof(found) {
  if (!found) return null;
  const list = ([name, label, tone]) => {
    const names = h(
      "ul",
      found[name]?.map((test) => h("li", test)),
    );
    return found[name]?.length && h(".tests", { key: name, class: name }, h("b", { class: tone }, label), names);
  };
  const level = h("b", { class: found.level === "proved" && "good" }, PROOF_LEVELS[found.level]);
  const wider = found.tests && h(".dim", message(`The wider tests were \`${found.tests}\`.`));
  return h(".proof", level, message(found.reason ?? ""), TEST_LISTS.map(list), wider);
}
