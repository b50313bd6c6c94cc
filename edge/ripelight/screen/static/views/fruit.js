// One fruit: its result, its points and their spectra, its laboratory values, and corrections.

import { link } from "../address.js";
import { ask } from "../api.js";
import { pointColour, spectraChart } from "../charts.js";
import { button, el, icon } from "../dom.js";
import { enterValue, moveFruit, renameFruit, voidFruit, withdrawValue } from "../forms/fruit.js";
import { buttons, card, facts, joined } from "../parts.js";
import { isSimulated, resultOf, simulatedMark } from "../readings.js";
import { record } from "../record.js";
import { moment, t, word } from "../words.js";

export const still = true;

export const load = ({ number }) => ask(`fruit/${number}`);

export function render({ readings, lab, lot, points, changes }, state, { number }) {
  const [first] = readings, { kind, shape, headline, body } = resultOf(readings);
  const known = state.products.flatMap(({ models }) => models);
  const models = readings.filter(({ target }) => target).map((reading) => known.find(({ target }) => target === reading.target) ?? reading);
  return [
    card(
      "fruit",
      null,
      el("h2", {}, first.fruit, " ", el("small", {}, joined(first.fruit !== `F${number}` && `F${number}`, first.void && t("Voided")))),
      el("div", { id: "fruit-verdict", class: `tone ${first.void ? "voided" : kind}` }, el("h4", {}, icon(shape), el("span", {}, headline), isSimulated(readings) && simulatedMark()), body),
      buttons(
        button(t("Rename"), () => renameFruit(first)),
        button(t("Move"), () => moveFruit(first)),
        button(first.void ? t("Restore") : t("Void"), () => voidFruit(first)),
      ),
    ),
    card("laboratory", t("Laboratory values"), values(first, lab, models)),
    card("points", t("Points"), spectraChart(points) ?? el("small", {}, t("No spectrum is stored.")), el("p", { class: "key" }, points.map(pointKey))),
    card("about", t("About this fruit"), about(readings, lot)),
    changes.length > 0 && card("record", t("Record"), record(changes)),
  ];
}

const pointKey = (spectrum, index) =>
  el("span", { class: spectrum ? pointColour(index) : "none" }, joined(t("Point {n}", { n: index + 1 }), !spectrum && t("Refused")));

function values(reading, lab, models) {
  const unit = (target, value) => (isNaN(value) ? "" : (models.find((model) => model.target === target)?.unit ?? ""));
  const rows = Object.entries(lab).map(([target, value]) =>
    el(
      "div",
      { class: "value" },
      el("p", {}, word(target), t(": "), el("b", {}, `${word(value)} ${unit(target, value)}`.trim())),
      button(t("Change"), () => enterValue(reading, models, target, word(value))),
      button(t("Remove"), () => withdrawValue(reading, target, value)),
    ),
  );
  const missing = models.find(({ target }) => !Object.hasOwn(lab, target))?.target ?? "";
  return [rows, buttons(button(t("Add a value"), () => enterValue(reading, models, missing)))];
}

function about(readings, lot) {
  const [{ time, lane, temperature_c, latitude, longitude, instrument, fruit_id }] = readings;
  return facts([
    [t("Lot"), lot ? el("a", { href: link(`lots/${lot.number}`) }, lot.name) : t("none")],
    [t("Scanned"), moment(time)],
    [t("Lane"), word(lane)],
    [t("Temperature"), temperature_c !== null && `${temperature_c} °C`],
    [t("Place"), latitude !== null && `${latitude.toFixed(5)}, ${longitude.toFixed(5)}`],
    [t("Model"), joined(readings.map(({ model }) => model))],
    [t("Instrument"), instrument],
    [t("Id"), fruit_id],
  ]);
}
