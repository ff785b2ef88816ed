// Functions that build DOM elements. Strings only become text nodes; the content security policy forbids raw HTML.

/** Creates an element, as in `h("a.button", {href}, "Open")`. Attributes are optional; falsy children are skipped. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  return filled(document.createElement(tag || "div"), classes, children);
}

export function svg(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, children);
}

function filled(element, classes, children) {
  element.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

// Control characters, and the bidirectional marks that can display a command in a misleading order.
const UNSEEN = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const escaped = (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`;

export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity).filter(Boolean)) {
    element.append(typeof child === "string" ? child.replace(UNSEEN, escaped) : child);
  }
  return element;
}

export function toast(text, kind = "") {
  const note = h(`.toast.${kind}`, { onclick: () => note.remove() }, text);
  document.querySelector("#toasts").append(note);
  setTimeout(() => note.remove(), 10_000);
}

/** Creates a button that is disabled while its action runs. If the action fails, the error is shown as a toast. */
export function button(selector, label, action) {
  async function onclick() {
    element.disabled = true;
    try {
      await action();
    } catch (error) {
      toast(error.message, "bad");
    }
    element.disabled = false;
  }
  const element = h(selector, { type: "button", onclick }, label);
  return element;
}

/** Creates a collapsible section, whose content is built when it is first opened. */
export function folded(selector, summary, content, open = false) {
  const body = h(".body");
  const load = async () => fill(body, await Promise.resolve().then(content).catch((error) => h("p.bad", error.message)));
  const element = h(selector, { open }, h("summary", summary), body);
  element.addEventListener("toggle", load, { once: true });
  return element;
}
