// Shows a patch, file by file.

import { folded, whenLoaded } from "./controls.js";
import { h } from "./dom.js";
import { warnings } from "./pieces.js";

const LINE_CLASSES = { "+": "added", "-": "removed", "@": "hunk" };
const OPEN_LINES = 1500; // files past this many lines start closed
const parsed = new Map(); // by patch, because the page is redrawn often

export const isPatch = (text) => /^(--- |diff --git )/.test(text);

/** Without a `key`, every file is shown whole, as an approval needs. With one, files can be collapsed. */
export function diff(patch, key) {
  if (!patch) return null;
  if (parsed.size > 200) parsed.clear();
  if (!parsed.has(patch))
    parsed.set(
      patch,
      patch
        .replace(/\n$/, "")
        .split(/\n(?=diff --git )/)
        .map(parseFile),
    );
  let lines = 0;
  const section = ({ name, note, body, size }) => {
    const title = [h("span.file", name), note && h("span.dim", ` ${note}`)];
    lines += size;
    if (!key) return h("section", name && h("p", title), body);
    return folded("details", `${key} ${name}`, title, () => body, lines <= OPEN_LINES);
  };
  return h(".diff", parsed.get(patch).map(section));
}

/** A resource with a thread's patch and its warnings. */
export function changes(resource, key) {
  const describe = (found) => [warnings(found.warnings), diff(found.patch, key) ?? h("p.dim", "No file has changed.")];
  return whenLoaded(resource, describe);
}

function parseFile(text) {
  const lines = text.split("\n");
  const isGit = text.startsWith("diff --git ");
  const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
  const header = isGit ? lines.splice(0, firstHunk < 0 ? lines.length : firstHunk) : [];
  const notes = header.flatMap((line) => line.match(/^(new file|deleted|new mode \d+)|(?<=^GIT )binary/)?.[0] ?? []);
  const row = (line) => h("span", { class: LINE_CLASSES[line[0]] }, `${line}\n`);
  const body = lines.length && h("pre", lines.map(row));
  return { name: isGit && fileName(header[0]), note: notes.join(", "), body, size: lines.length };
}

/** The header names the same path twice, so its first half is the path, whatever characters that has. */
function fileName(header) {
  const both = header.slice("diff --git ".length);
  const first = both.slice(0, (both.length - 1) / 2);
  if (!first.startsWith('"')) return first.slice(2);
  return first.slice(3, -1).replace(/\\([0-7]{3})/g, (_, code) => String.fromCharCode(parseInt(code, 8)));
}
