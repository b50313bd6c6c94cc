// Building the page. Strings only ever become text nodes, so nothing a user typed is read as markup.

const HANDLERS = ["onclick", "onchange", "oninput", "onsubmit"];
const DOUBLE_TAP_MS = 400, SLOW_DOUBLE_TAP_MS = 800, DOUBLE_TAP_PX = 24;

export const $ = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  node.append(...present(children));
  return node;
}

const present = (children) => [children].flat(Infinity).filter((child) => child != null && child !== false && child !== "");

export const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const button = (text, onclick, attributes = {}) => el("button", { type: "button", onclick, ...attributes }, text);

// Elements stay in place and only their differences change, so the focus is kept, and a tap is not lost.
export const show = (id, ...children) => patchChildren($(id), fill(document.createDocumentFragment(), {}, children));

function patchChildren(node, fresh) {
  const wanted = [...fresh.childNodes];
  for (const [index, child] of wanted.entries()) {
    const old = node.childNodes[index];
    if (!old) node.append(child);
    else if (old.nodeName !== child.nodeName || old.name !== child.name) old.replaceWith(child);
    else if (old.nodeType === Node.ELEMENT_NODE) patch(old, child);
    else if (old.data !== child.data) old.data = child.data;
  }
  while (node.childNodes.length > wanted.length) node.lastChild.remove();
}

function patch(node, fresh) {
  for (const name of HANDLERS) node[name] = fresh[name];
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === node.getAttribute(name)) continue; // the user opens a <details>
    if (name === "style") node.style.cssText = fresh.style.cssText;
    else if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
    // A field that was touched no longer follows its attributes by itself.
    if (name === "selected") node.selected = value !== null;
    if (name === "value" && node.nodeName === "INPUT" && node !== document.activeElement) node.value = value ?? "";
  }
  patchChildren(node, fresh);
}

// The second tap of a double tap is dropped, and even a slow one if the first put a form under the finger or took it away.
export function dropDoubleTaps() {
  let last, lastForm;
  const drop = (event) => {
    if (!event.detail || event.target.closest("label")) return; // by the keyboard, or in a field
    const near = last && Math.hypot(event.clientX - last.clientX, event.clientY - last.clientY) < DOUBLE_TAP_PX;
    const form = event.target.closest("dialog"), within = form === lastForm ? DOUBLE_TAP_MS : SLOW_DOUBLE_TAP_MS;
    if (!near || event.timeStamp - last.timeStamp > within) return ([last, lastForm] = [event, form]);
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", drop, { capture: true });
}

const CIRCLE = "M12 2a10 10 0 1 0 .01 0z";
const SHAPES = {
  good: CIRCLE + "M7.5 12.5l3 3 6-7", // not for a fruit: beside one, a tick would read as a pass
  ok: CIRCLE + "M7.5 12h9m-4-4 4 4-4 4",
  undetected: CIRCLE + "M7.5 12h9",
  uncertain: "M12 1.5 22.5 12 12 22.5 1.5 12zM9.5 10a2.5 2.5 0 1 1 2.5 2.5v.5m0 3.5v.01",
  suspected: "M12 2.5 22.5 21h-21zM12 10v4.5m0 3v.01",
  refused: "M3 3h18v18H3zM8.5 8.5l7 7m0-7-7 7",
  voided: "M5 5l14 14m0-14L5 19",
  lost: CIRCLE + "M5 5l14 14",
};

export const icon = (shape) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: SHAPES[shape] }));
