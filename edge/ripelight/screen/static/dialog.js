// Forms and questions. They lie above the page, so that nothing typed is disturbed by what the device does.

import { explain } from "./api.js";
import { button, el } from "./dom.js";
import { t } from "./words.js";

const LONGEST = 200;
const CANCELLED = Symbol("a question was cancelled");

export const STAY = Symbol("the form stays open for another entry");

// What the page itself finds wrong with an entry.
export class Mistake extends Error {
  constructor(text, input) {
    super(text);
    Object.assign(this, { text, input });
  }
}

// `choices` maps each button's words to its work, which gets the form's fields. Enter chooses the first.
// If the work fails, the form stays open with all that was typed, and says why. Null if it is open already.
export function openForm(title, body, choices) {
  if ([...document.querySelectorAll("dialog[open]")].some((open) => open.getAttribute("aria-label") === title)) return null;
  const problem = el("p", { class: "bad", role: "alert" });
  const buttons = Object.keys(choices).map((text, index) => el("button", { value: text, class: !index && "primary" }, text));
  const cancel = button(t("Cancel"), () => dialog.close());
  const footer = el("footer", {}, problem, el("div", { class: "buttons" }, buttons, cancel));
  const form = el("form", { novalidate: "" }, el("h2", {}, title), body, footer);
  const dialog = el("dialog", { "aria-label": title, onclose: () => dialog.remove() }, form);
  let working = false;
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (working) return;
    working = true;
    try {
      problem.textContent = "";
      if ((await choices[event.submitter.value](form.elements)) === STAY) cancel.textContent = t("Done");
      else dialog.close("done");
    } catch (failure) {
      if (failure !== CANCELLED) problem.textContent = explain(failure);
      failure.input?.focus();
    } finally {
      working = false;
    }
  };
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export const question = (title, text, choices) => openForm(title, el("p", {}, text), choices);

// From within a form's work. Cancel leads back to that form.
export const furtherQuestion = (...what) =>
  new Promise((resolve, reject) =>
    question(...what).addEventListener("close", ({ target }) => (target.returnValue ? resolve() : reject(CANCELLED))),
  );

// `known` are offered, but anything may be typed.
export function field(text, name, value, { known = [], ...attributes } = {}) {
  const list = known.length > 0 && `known-${name}`;
  return el(
    "label",
    {},
    text,
    el("input", { name, value, list, maxlength: LONGEST, autocomplete: "off", ...attributes }),
    list && el("datalist", { id: list }, known.map((each) => el("option", { value: each }))),
  );
}

// `options` are pairs of a value and its words.
export function choice(text, name, chosen, options, attributes = {}) {
  const items = options.map(([value, words]) => el("option", { value, selected: `${value}` === `${chosen}` && "" }, words));
  return el("label", {}, text, el("select", { name, ...attributes }, items));
}

// A typed number, or null if there is none.
export function typed(input, least = -Infinity, most = Infinity) {
  const text = input.value.normalize("NFKC").trim();
  if (!text) return null;
  if (!/^[-+]?\d*[.,。]?\d+$/.test(text) || /[1-9]\d*,\d{3}$/.test(text)) {
    throw new Mistake(t("{text} is not a plain number.", { text }), input);
  }
  const number = Number(text.replace(/[,。]/, "."));
  if (number >= least && number <= most) return number;
  const name = input.labels[0].firstChild.data;
  throw new Mistake(t("{name}: enter a number from {least} to {most}.", { name, least: `${least}`, most: `${most}` }), input);
}
