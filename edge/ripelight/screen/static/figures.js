// A lot's verdict and figures, for its own view and for the work view.

import { histogramChart } from "./charts.js";
import { el, icon } from "./dom.js";
import { bar, figure } from "./parts.js";
import { className, simulatedMark, SUSPECTED } from "./readings.js";
import { number, percent, t, word } from "./words.js";

// Each verdict's colour, shape and words.
export const outcomes = () => ({
  meets: ["good", "good", t("Meets")],
  does_not_meet: ["suspected", "refused", t("Does not meet")],
  more_fruit: ["", "uncertain", t("Needs more fruit")],
  laboratory: ["uncertain", "uncertain", t("Needs laboratory values")],
  suspected: ["suspected", "suspected", t("Suspected")],
  not_detected: ["ok", "undetected", t("Not detected")],
});

export function lotVerdict({ summary, headline, sentences }) {
  const [kind = "", shape] = outcomes()[summary.verdict?.outcome] ?? [];
  return el(
    "div",
    { id: "lot-verdict", class: `tone ${kind}` },
    el("h4", {}, shape && icon(shape), el("span", {}, headline), summary.simulated && simulatedMark()),
    sentences.map((sentence) => el("p", {}, sentence)),
  );
}

export function shareBar(name, estimate, warn) {
  const limits = estimate.low !== null && el("small", {}, ` (${percent(estimate.low)}–${percent(estimate.high)})`);
  return bar(name, estimate, [percent(estimate.value), limits], warn);
}

export function estimate(name, { value, low, high }, { unit, spread }) {
  const scale = spread?.value, limits = low !== null && t(", {low} to {high}", { low: number(low, scale), high: number(high, scale) });
  return figure(`${number(value, scale)} ${unit}`, name, limits);
}

function advice({ mean, precision, unit, more_fruit: n, withheld }) {
  if (withheld || !precision) return null;
  const within = mean ? `${number(precision, precision)} ${unit}`.trim() : percent(precision);
  if (n === null) return t("Only laboratory values can make it known within ±{within}.", { within });
  return n ? t("Scan {n} more to know it within ±{within}.", { n, within }) : t("Enough fruit to know it within ±{within}.", { within });
}

export function targetFigures(model, note, limits = {}) {
  const { target, unit, mean, spread, histogram, shares, within, simulated, screen } = model;
  return [
    el("h4", {}, word(target), el("small", {}, t("{ok} graded, {uncertain} uncertain, {refused} refused", model)), simulated && simulatedMark()),
    mean && el("div", { class: "figures" }, estimate(t("mean"), mean, model), spread && estimate(t("standard deviation"), spread, model)),
    histogram.length > 0 && histogramChart(histogram, unit ? `${word(target)} (${unit})` : word(target), limits),
    Object.entries(shares).map(([name, part]) => shareBar(className(name), part, name === SUSPECTED)),
    within && !screen && shareBar(t("Within its limits"), within),
    el("small", {}, advice(model), " ", (mean || model.withheld) && note),
  ];
}
