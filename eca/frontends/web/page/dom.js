// Describes elements, and changes the page to match a description. An element that is still described is kept, with
// its focus, selection and scroll position. Strings only become text nodes.

const SVG = "http://www.w3.org/2000/svg";
const PROPERTIES = ["value", "checked"];
// Control characters, and the bidirectional marks that can display a command in a misleading order.
const UNSEEN = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const escaped = (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`;

const described = new WeakMap(); // each element's latest description
const identities = new WeakMap(); // what tells each node apart from its siblings

class Description {
  constructor(selector, attributes, children) {
    Object.assign(this, { selector, attributes, children });
  }
}

/**
 * Describes an element, as in `h("a.button", {href}, "Open")`. Attributes are optional; falsy children are skipped.
 * Siblings are told apart by their selector, their `key` and their order, so classes that change go in `class`.
 * `oncreate` is called with a new element, once it is on the page.
 */
export function h(selector, ...children) {
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  return new Description(selector, attributes, children.flat(Infinity).filter(Boolean));
}

/** Makes the children of `parent` match these descriptions and strings. */
export function patch(parent, children) {
  const old = new Map([...parent.childNodes].map((node) => [identities.get(node), node]));
  const counts = new Map();
  const nodes = children.map((child) => {
    const name = child instanceof Description ? `${child.selector} ${child.attributes.key ?? ""}` : "";
    counts.set(name, (counts.get(name) ?? 0) + 1);
    const identity = `${name} ${counts.get(name)}`;
    const node = old.get(identity) ?? create(child, parent);
    old.delete(identity);
    identities.set(node, identity);
    if (child instanceof Description) update(node, child);
    else updateText(node, String(child).replace(UNSEEN, escaped));
    return node;
  });
  for (const node of old.values()) node.remove();
  place(parent, nodes);
}

function create(child, parent) {
  if (!(child instanceof Description)) return document.createTextNode("");
  const tag = child.selector.split(".")[0] || "div";
  const isSvg = tag === "svg" || parent.namespaceURI === SVG;
  const element = isSvg ? document.createElementNS(SVG, tag) : document.createElement(tag);
  if (child.attributes.oncreate) queueMicrotask(() => child.attributes.oncreate(element));
  return element;
}

/** Puts the nodes in order. Moving an element takes its focus away, so its siblings are moved around it instead. */
function place(parent, nodes) {
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else if (node.parentNode && node.contains(document.activeElement)) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function update(element, description) {
  const before = described.get(element);
  if (before === description) return;
  described.set(element, description);
  const [old, now] = [before?.attributes ?? {}, description.attributes];
  if (!before || old.class !== now.class) {
    const classes = [...description.selector.split(".").slice(1), now.class].flat().filter(Boolean);
    setAttribute(element, "class", classes.join(" ") || null);
  }
  for (const name of Object.keys({ ...old, ...now })) {
    if (old[name] === now[name] || ["key", "class", "oncreate", ...PROPERTIES].includes(name)) continue;
    if (name.startsWith("on")) element[name] = now[name] ?? null;
    else setAttribute(element, name, now[name]);
  }
  patch(element, description.children);
  for (const name of PROPERTIES) {
    if (name in now && (!before || element[name] !== now[name])) element[name] = now[name];
  }
}

function setAttribute(element, name, value) {
  if (value === false || value == null) element.removeAttribute(name);
  else element.setAttribute(name, value === true ? "" : value);
}

/** Text that only grew is appended, which keeps a selection in it. */
function updateText(node, text) {
  if (text === node.data) return;
  if (text.startsWith(node.data)) node.appendData(text.slice(node.length));
  else node.data = text;
}
