// The list of threads, with its search and filters.

import { poll } from "./api.js";
import { arrowKeys, bound, button, onEnter, select, whenLoaded } from "./controls.js";
import { h } from "./dom.js";

const PAGE = 200;
const threads = poll("overview");
const filter = { text: "", project: "", status: "" };
let limit = PAGE;

export function sidebar(current, isOpen) {
  const all = threads.value ?? [];
  const choices = (name, label) => {
    const values = new Set([...all.map((thread) => thread[name]), filter[name]].filter(Boolean));
    return [...values].sort().map((value) => [value, label(value)]);
  };
  const openFirst = onEnter(() => document.querySelector("#threads a")?.click());
  const search = {
    type: "search",
    "aria-label": "Search threads",
    placeholder: "Search threads",
    onkeydown: openFirst,
  };
  return h(
    "nav",
    { id: "threads", class: isOpen && "open", "aria-label": "Threads" },
    h(
      ".filters",
      h("input", { ...search, ...bound(filter, "text") }),
      select("Project", bound(filter, "project"), [["", "Project"], ...choices("project", projectLabel)]),
      select("Status", bound(filter, "status"), [["", "Status"], ...choices("status", String)]),
    ),
    h(
      ".list",
      { onkeydown: arrowKeys() },
      whenLoaded(threads, () => list(all, current)),
    ),
  );
}

function projectLabel(path) {
  const [, parent, name] = path.match(/^(.*?)\/?([^/]*)$/);
  return `${name} (${parent})`;
}

function matches({ id, title, project, status }) {
  const text = `${title} ${id}`.toLowerCase();
  const hasWords = filter.text
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
  return hasWords && [project, ""].includes(filter.project) && [status, ""].includes(filter.status);
}

/** The waiting threads come first, and then the newest. Any other fork is under its parent, if that is listed. */
function list(all, current) {
  const found = all.filter(matches).reverse();
  const isWaiting = (thread) => thread.status === "waiting";
  const shown = [...found.filter(isWaiting), ...found.filter((thread) => !isWaiting(thread))].slice(0, limit);
  if (!shown.length) return h("p.dim", all.length ? "No thread matches." : "No threads yet.");
  const ids = new Set(shown.map((thread) => thread.id));
  const families = Map.groupBy(shown, (each) => (ids.has(each.parent) && !isWaiting(each) ? each.parent : null));
  const tabStop = ids.has(current) ? current : families.get(null)[0].id;
  const row = ({ id, title, status, forked_at: at }, isNested) =>
    h(
      "a",
      { href: `#thread/${id}`, title, tabindex: id === tabStop ? 0 : -1, "aria-current": id === current && "page" },
      h("span.title", at === null ? title : `Fork at step ${at}${isNested ? "" : `: ${title}`}`),
      h("span.dim", h("span.dot", { class: status }), `${status} · ${id}`),
    );
  const family = (parent) => {
    const item = (thread) => h("li", { key: thread.id }, row(thread, parent !== null), family(thread.id));
    return families.has(parent) && h("ul", families.get(parent).map(item));
  };
  return [family(null), found.length > limit && button("Show more threads", () => (limit += PAGE), { class: "quiet" })];
}
