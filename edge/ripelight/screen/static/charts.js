// Spectra, histograms and control charts, as SVG at the size at which they are shown.

import { $, el, svg } from "./dom.js";
import { moment, number, t, word } from "./words.js";

const LEFT = 46, RIGHT = 14, TOP = 8, BOTTOM = 22;
const CARD_MARGINS = 58;

function ticks(low, high, most) {
  const least = (high - low) / most, power = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].map((n) => n * power).find((size) => size >= least);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => Number(((first + i) * step).toPrecision(10)));
}

function around(values) {
  const low = Math.min(...values), high = Math.max(...values), margin = 0.08 * (high - low || Math.abs(low) || 1);
  return [low - margin, high + margin];
}

// Axes from `left` to `right` and from `low` to `high`; `draw` gets the functions that place a value.
function plot(title, height, [left, right], [low, high], draw) {
  const width = Math.max($("view").clientWidth - CARD_MARGINS, 280);
  const x = (value) => Math.round(LEFT + (right > left ? (value - left) / (right - left) : 0.5) * (width - LEFT - RIGHT));
  const y = (value) => Math.round(10 * (TOP + ((high - value) / (high - low)) * (height - TOP - BOTTOM))) / 10;
  const rule = (value, kind) => svg("line", { class: kind, x1: LEFT, x2: width - RIGHT, y1: y(value), y2: y(value) });
  const below = (value, text, anchor = "middle") => svg("text", { x: x(value), y: height - 5, "text-anchor": anchor }, text);
  const trace = (xs, ys, kind = "") =>
    svg("polyline", { class: `trace ${kind}`, points: ys.flatMap((v, i) => (v === null ? [] : `${x(xs[i])},${y(v)}`)).join(" ") });
  const scale = () => ticks(left, right, width / 55).map((value) => below(value, value));
  return svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${width} ${height}`, height, role: "img", "aria-label": title },
    ticks(low, high, height / 30).map((value) => [
      rule(value, "grid"),
      svg("text", { x: LEFT - 6, y: y(value), dy: 4, "text-anchor": "end" }, value),
    ]),
    draw({ x, y, rule, below, trace, scale }),
  );
}

export const pointColour = (index) => `colour-${index % 6}`;

// One line for each; null stands for a point without a spectrum.
export function spectraChart(spectra) {
  const drawn = spectra.filter(Boolean), known = drawn.flatMap(({ values }) => values.filter((value) => value !== null));
  if (!known.length) return null;
  const { nm, quantity } = drawn[0];
  const chart = plot(t("Spectrum"), 170, [nm[0], nm.at(-1)], around(known), ({ trace, scale }) => [
    scale(),
    spectra.map((spectrum, index) => spectrum && trace(spectrum.nm, spectrum.values, pointColour(index))),
  ]);
  return el("figure", {}, chart, el("small", {}, t("{quantity} by wavelength in nm", { quantity: word(quantity) })));
}

export function histogramChart(bars, name, { low, high }) {
  const limits = [low, high].filter((limit) => limit != null), height = 140;
  const [first, last] = [bars[0].low, bars.at(-1).high], reach = 2 * (last - first);
  const marked = limits.filter((limit) => limit > first - reach && limit < last + reach);
  const most = Math.max(...bars.map((each) => each.fruit), 5);
  const chart = plot(name, height, around([first, last, ...marked]), [0, 1.05 * most], ({ x, y, scale }) => {
    const block = (each, from, to, kind) =>
      svg("rect", { class: kind, x: x(each.low), width: Math.max(x(each.high) - x(each.low) - 1, 1), y: y(to), height: (y(from) - y(to)).toFixed(1) });
    return [
      scale(),
      bars.map((each) => [block(each, 0, each.fruit - each.doubted, "sure"), block(each, each.fruit - each.doubted, each.fruit, "doubted")]),
      marked.map((limit) => svg("line", { class: "limit", x1: x(limit), x2: x(limit), y1: TOP, y2: y(0) })),
    ];
  });
  const key = [
    t("Fruit by {name}.", { name }),
    bars.some((each) => each.doubted) && t("Amber ones are uncertain."),
    marked.length > 0 && t("A dashed line is a limit."),
  ];
  return el("figure", {}, chart, el("small", {}, key.filter(Boolean).join(" ")));
}

export function controlChart({ name, unit, times, values, limits, drifted }) {
  const [centre, reach] = limits ?? [], bounds = limits ? [centre - reach, centre + reach] : [];
  const chart = plot(word(name), 110, [0, values.length - 1], around([...values, ...bounds]), ({ x, y, rule, below, trace }) => [
    limits && [rule(centre, "centre"), bounds.map((bound) => rule(bound, "limit"))],
    trace([...values.keys()], values),
    values.map((value, i) =>
      Math.abs(value - centre) > reach
        ? svg("rect", { class: "outside", x: x(i) - 5, y: y(value) - 5, width: 10, height: 10 })
        : svg("circle", { cx: x(i), cy: y(value), r: 3 }),
    ),
    values.length > 1 && below(0, moment(1000 * times[0], false), "start"),
    below(values.length - 1, moment(1000 * times.at(-1), false), values.length > 1 ? "end" : "middle"),
  ]);
  const standing = drifted ? t("Drifted") : limits ? t("Within limits") : t("Limits are set once five points agree");
  const caption = [
    `${word(name)}${t(": ")}${number(values.at(-1), reach ?? Math.abs(values[0]) / 100)} ${word(unit)}`,
    el(drifted ? "b" : "small", { class: drifted && "bad" }, standing),
  ];
  return el("figure", {}, el("figcaption", {}, caption), chart);
}
