// The page's entry point: shows the list of threads, and the view that the address names.

import { forgetLoaded, load } from "./api.js";
import { compareView } from "./compare.js";
import { button, dialogOrError, resetControls } from "./controls.js";
import { h } from "./dom.js";
import { memoriesView } from "./memories.js";
import { drawWith, redraw } from "./redraw.js";
import { sidebar } from "./sidebar.js";
import { demoView, startView } from "./start.js";
import { threadView } from "./thread.js";

// A view is called once for each visit, and returns a function that describes it.
const VIEWS = { thread: threadView, compare: compareView, memories: memoriesView };
let visit = null;
let isMenuOpen = false;

/** An address is `#VIEW/ID/PART`. Another part of the same thread belongs to the same visit. */
function navigate() {
  const [name, id, part] = location.hash.slice(1).split("/").map(encodeURIComponent);
  const key = name === "thread" ? `${name}/${id}` : location.hash;
  if (visit?.key !== key) {
    visit?.controller.abort();
    forgetLoaded();
    resetControls();
    const controller = new AbortController();
    const view = Object.hasOwn(VIEWS, name) ? VIEWS[name] : startView;
    visit = { key, id, controller, describe: view({ id, part, left: controller.signal }), demo: demoView() };
    document.title = "eca";
  }
  visit.part = part;
  isMenuOpen = false;
  redraw();
}

function describePage() {
  const { error } = load("about", { version: localStorage.getItem("token") });
  const view = error?.status === 401 ? visit.demo(error.message) : visit.describe(visit.part);
  const toggleMenu = () => (isMenuOpen = !isMenuOpen);
  return [
    button("Skip to the content", () => document.querySelector("main").focus(), { class: "skip" }),
    h(
      "header.bar",
      h("a.brand", { href: "#" }, h("img", { src: "icon.svg", alt: "", width: 22, height: 22 }), "eca"),
      button("Threads", toggleMenu, { class: "menu", repeats: true, "aria-expanded": `${isMenuOpen}` }),
      h("a.button", { href: "#" }, "New task"),
    ),
    sidebar(visit.id, isMenuOpen),
    h("main", { key: visit.key, tabindex: -1 }, view),
    dialogOrError(),
  ];
}

function onkeydown(event) {
  const isTyping = event.target.matches("input, textarea, select");
  if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  isMenuOpen = true;
  redraw();
  requestAnimationFrame(() => document.querySelector("#threads input").focus());
}

addEventListener("hashchange", navigate);
addEventListener("keydown", onkeydown);
// A link to the present address causes no `hashchange`, but it should close the menu too.
addEventListener("click", ({ target }) => target.closest("a")?.href === location.href && navigate());
navigate();
drawWith(describePage);
