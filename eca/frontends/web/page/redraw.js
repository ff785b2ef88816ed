// Decides when the page is drawn. Any code that changes state calls `redraw`.

import { patch } from "./dom.js";

const LONGEST_PRESS_MS = 1000;
const NEAR_END_PX = 48;

let describe = () => [];
let isScheduled = false;
let isDue = false;
let press = null; // a timer, while a pointer is down
const paused = new WeakMap(); // for a list in which the user opened a section: its `data-follows` at the time

/** Sets the function that describes the whole page. */
export function drawWith(describePage) {
  describe = describePage;
  redraw();
}

export function redraw() {
  isDue = true;
  if (isScheduled) return;
  isScheduled = true;
  requestAnimationFrame(draw);
}

/** A list with `data-follows` stays scrolled to its end as it grows, unless the user has scrolled away. */
function draw() {
  isScheduled = false;
  if (press) return;
  isDue = false;
  const lists = () => [...document.querySelectorAll("[data-follows]")];
  const away = lists().filter((list) => list.scrollHeight - list.scrollTop - list.clientHeight > NEAR_END_PX);
  patch(document.querySelector("#app"), describe().flat().filter(Boolean));
  for (const list of lists()) {
    if (!away.includes(list) && paused.get(list) !== list.dataset.follows) list.scrollTop = list.scrollHeight;
  }
}

function endPressIn(milliseconds) {
  clearTimeout(press);
  press = setTimeout(() => {
    press = null;
    if (isDue) redraw();
  }, milliseconds);
}

// Nothing is drawn during a press, so that its target cannot move away before the release.
addEventListener("pointerdown", () => endPressIn(LONGEST_PRESS_MS), true);
for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => endPressIn(30), true);

addEventListener("click", ({ target }) => {
  const list = target.closest("summary")?.closest("[data-follows]");
  if (list) paused.set(list, list.dataset.follows);
});
