// The page's entry point: shows the list of threads, and the view that the URL's hash names.

import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { prose } from "./pieces.js";
import { threadView } from "./thread.js";
import { compareView, demoView, memoriesView, startView } from "./views.js";

const VIEWS = { thread: threadView, memories: memoriesView, compare: compareView };
const [main, nav, menu] = ["main", "#threads", "#menu"].map((selector) => document.querySelector(selector));
let visit = new AbortController();
let listed = "";

async function navigate() {
  visit.abort();
  visit = new AbortController();
  const [page, [name, id]] = [{ main, left: visit.signal }, location.hash.slice(1).split("/")];
  document.title = "eca";
  menu.setAttribute("aria-expanded", false);
  list();
  try {
    page.about = await get("about");
    await (Object.hasOwn(VIEWS, name) ? VIEWS[name] : startView)(page, id && encodeURIComponent(id));
  } catch (error) {
    if (error.status === 401) demoView(page, error.message);
    else fill(main, h(".view.page", h(".bad", prose(error.message))));
  }
}

async function list() {
  const threads = await get("threads").catch((error) => error.message);
  const now = JSON.stringify([threads, location.hash]);
  if (now === listed) return;
  listed = now;
  if (typeof threads === "string") return fill(nav, h(".warn", prose(threads)));
  const forks = Map.groupBy(threads.reverse(), (thread) => thread.parent);
  const family = (parent) => forks.has(parent) && h("ul", forks.get(parent).map((each) => h("li", row(each), family(each.id))));
  fill(nav, family(null) || h("p.dim", "No threads yet."));
}

function row({ id, title, status, forked_at: at }) {
  return h(
    "a",
    { href: `#thread/${id}`, "aria-current": location.hash.split("/")[1] === id && "page" },
    h("span.title", at === null ? title : `Fork at step ${at}`),
    h("span.dim", h(`span.dot.${status}`), `${status} · ${id}`),
  );
}

menu.addEventListener("click", () => menu.setAttribute("aria-expanded", menu.ariaExpanded !== "true"));
addEventListener("hashchange", navigate);
setInterval(() => document.hidden || list(), 1500);
navigate();
