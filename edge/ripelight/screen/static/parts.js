// The pieces that views are built from.

import { link, narrow } from "./address.js";
import { choice } from "./dialog.js";
import { el, icon } from "./dom.js";
import { isSimulated, resultOf } from "./readings.js";
import { gist, moment, percent, t, word } from "./words.js";

export const joined = (...parts) => parts.flat().filter(Boolean).join(" · ");

export const card = (id, title, ...body) => el("section", { id, class: "card" }, title && el("h3", {}, title), body);

export const buttons = (...each) => el("div", { class: "buttons" }, each);

export const figure = (value, ...name) => el("p", {}, el("b", {}, value), el("small", {}, name));

// Pairs of a name and a value; those without a value are left out.
export const facts = (pairs) =>
  el("dl", {}, pairs.filter(([, value]) => value).map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]));

export function bar(name, { value, low, high }, text, warn) {
  const along = (share) => `${(100 * share).toFixed(1)}%`;
  const limits = low != null && el("u", { style: { left: along(low), width: along(high - low) } });
  const track = el("span", { class: "track" }, el("i", { style: { width: along(value) } }), limits);
  return el("p", { class: warn ? "bar warn" : "bar" }, el("span", {}, name), track, el("span", {}, text));
}

export function laneBars(lanes, failSafe) {
  const total = Object.values(lanes).reduce((sum, count) => sum + count, 0) || 1;
  return Object.entries(lanes).map(([lane, count]) =>
    bar(word(lane), { value: count / total }, [count, el("small", {}, ` (${percent(count / total)})`)], lane === failSafe),
  );
}

export const causes = (counts) =>
  joined(Object.entries(counts).sort((a, b) => b[1] - a[1]).map(([code, count]) => `${gist(code)} ${count}`));

export function row(path, { kind, shape, name, about, result, detail, time, simulated }) {
  return el(
    "li",
    {},
    el(
      "a",
      { href: link(path), class: kind },
      shape && icon(shape),
      el("b", { title: name }, name),
      el("span", { class: "result" }, result, el("small", {}, detail)),
      el("small", { class: "about" }, about),
      el("small", { class: "time" }, time),
      simulated && el("small", { class: "mark" }, t("simulated")),
    ),
  );
}

export function fruitRow({ readings, lab, number }) {
  const { kind, shape, headline, values } = resultOf(readings), [first] = readings;
  const code = first.cause || readings.find((reading) => reading.code)?.code;
  return row(`fruit/${number}`, {
    kind: first.void ? "voided" : kind,
    shape: first.void ? "voided" : shape,
    // The fruit of a tray, or of a run of barcodes, differ at the end of their names.
    name: first.fruit.replace(/^.{3,}(.{12})$/su, "…$1"),
    about: joined(first.lot, Object.keys(lab).length > 0 && t("laboratory")),
    result: joined(first.void && t("Voided"), headline),
    detail: joined(code && gist(code), values), // a phone cuts off the end
    time: moment(first.time),
    simulated: isSimulated(readings),
  });
}

export const list = (rows, none) => (rows.length ? el("ol", { class: "rows" }, rows) : el("p", {}, none));

const TYPING_MS = 250;
let typingTimer;

export function searchBox(text, query) {
  const oninput = ({ target }) => {
    clearTimeout(typingTimer);
    typingTimer = setTimeout(() => target.isConnected && narrow({ q: target.value }), TYPING_MS);
  };
  const input = el("input", { type: "search", name: "q", value: query.q, maxlength: 200, autocomplete: "off", oninput });
  return el("label", { class: "wide" }, text, input);
}

export const filter = (text, name, query, options) =>
  choice(text, name, query[name] ?? "", [["", t("All")], ...options], { onchange: ({ target }) => narrow({ [name]: target.value }) });

// The address holds the number at which each page so far began, so that a page keeps its rows as more are stored.
export const pageStart = (query) => query.before?.split(".").at(-1);

export function pager({ section, query }, older) {
  const starts = query.before?.split(".") ?? [];
  const turn = (text, to) =>
    el("a", { class: "button", href: to && link(section, { ...query, before: to.join(".") }), "aria-disabled": `${!to}` }, text);
  return (older || starts.length > 0) && buttons(turn(t("Newer"), starts.length > 0 && starts.slice(0, -1)), turn(t("Older"), older && [...starts, older]));
}
