// Small rendering functions that the views share.

import { h } from "./dom.js";

export const pill = (status) => h(`span.pill.${status}`, status);

export const json = (value) => h("pre", JSON.stringify(value, null, 2));

export const output = (text) => h("pre", text.replace(/\x1b\[[\d;]*m/g, ""));

export const model = (name) => (name === "demo" ? "demo (a deterministic planner, not a language model)" : name);

export function tokens(usage) {
  const { input_tokens: sent = 0, output_tokens: written = 0, cost } = usage ?? {};
  const price = cost ? ` · $${cost.toFixed(4)}` : "";
  return sent + written ? `${sent.toLocaleString()} tokens in, ${written.toLocaleString()} out${price}` : "";
}

export function duration(from, to) {
  const seconds = (new Date(to) - new Date(from)) / 1000;
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  return seconds < 120 ? `${seconds.toFixed(1)} s` : `${Math.round(seconds / 60).toLocaleString()} min`;
}

/** Renders Markdown's code and bold text only. Nothing becomes a link, an image or an HTML tag. */
export function prose(text) {
  const inline = (part) =>
    part.split(/(`[^`\n]+`|\*\*[^*\s][^*\n]*\*\*)/).map((piece, n) => {
      if (n % 2 === 0) return piece;
      return piece.startsWith("`") ? h("code", piece.slice(1, -1)) : h("strong", piece.slice(2, -2));
    });
  const parts = text.trim().split(/\n*^```.*\n?/m);
  return h(".prose", parts.map((part, n) => (n % 2 ? h("pre", part) : inline(part))));
}

export function diff(patch) {
  const kinds = { "+": "added", "-": "removed", "@": "hunk" };
  let inHeader = false;
  const line = (text) => {
    inHeader = text.startsWith("diff --git ") || (inHeader && !text.startsWith("@@"));
    if (!inHeader) return h(`span.${kinds[text[0]] ?? ""}`, `${text}\n`);
    if (text.startsWith("diff --git ")) return h("span.file", `${text.split(" b/").at(-1)}\n`);
    return /^(new|deleted|GIT binary) /.test(text) && h("span.hunk", `${text}\n`);
  };
  return patch && h("pre.diff", patch.replace(/\n$/, "").split("\n").map(line));
}

export function todos(items) {
  const marks = { pending: "○", in_progress: "◐", completed: "●", skipped: "–" };
  return items.length && h("ul.todos", items.map((each) => h(`li.${each.status}`, `${marks[each.status]} ${each.content}`)));
}
