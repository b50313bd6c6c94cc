// Work: how the open lot stands, and what the device has just seen.

import { link } from "../address.js";
import { ask } from "../api.js";
import { spectraChart } from "../charts.js";
import { button, el } from "../dom.js";
import { estimate, lotVerdict, shareBar } from "../figures.js";
import { closeLot, startLot } from "../forms/lot.js";
import { specify } from "../forms/specification.js";
import { buttons, card, causes, figure, fruitRow, joined, laneBars, list } from "../parts.js";
import { language, t, word } from "../words.js";

export const load = () => ask("work", { language: language() });

export const render = ({ report, latest }, state) => [
  card("lot", t("Open lot"), report ? openLot(report) : noLot(state)),
  // A belt's latest fruit would move under the pointer.
  state.cycle === "belt" ? card("lanes", t("Lanes, since the start"), lanes(state)) : card("recent", t("Latest fruit"), list(latest.map(fruitRow), t("No fruit has been scanned."))),
  card("spectrum", t("Latest spectrum"), spectraChart([state.spectrum]) ?? el("small", {}, t("It appears with the first scan."))),
];

const noLot = (state) => [
  el("p", {}, t("No lot is open. Start one to get its figures and a verdict.")),
  buttons(button(t("New lot"), () => startLot(state), { name: "start", class: "primary" })),
];

// The buttons come first, where a verdict that grows or shrinks cannot move them.
function openLot(report) {
  const { lot, summary, targets } = report;
  const means = summary.models.filter((model) => model.mean).map((model) => estimate(t("mean {target}", { target: word(model.target) }), model.mean, model));
  return [
    el("h2", {}, lot.name, " ", el("small", {}, joined(t("{n} fruit", { n: lot.fruit }), lot.grower, lot.block))),
    buttons(
      el("a", { class: "button", href: link(`lots/${lot.number}`) }, t("Figures")),
      targets.length > 0 && button(t("Specification"), () => specify(lot, targets), { name: "specify" }),
      button(t("Close lot"), () => closeLot(lot), { name: "close" }),
    ),
    targets.length > 0 && lotVerdict(report),
    means.length > 0 && el("div", { class: "figures" }, means),
    summary.within && shareBar(t("In specification"), summary.within),
  ];
}

function lanes({ lanes, fail_safe, fail_safe_lane, fruit_per_minute, belt_mm_per_s }) {
  return [
    el(
      "div",
      { class: "figures" },
      figure(Math.round(fruit_per_minute), t("fruit a minute")),
      figure((belt_mm_per_s / 1000).toFixed(2), t("belt, m/s")),
      figure(Object.values(lanes).reduce((sum, count) => sum + count, 0), t("fruit in all")),
    ),
    laneBars(lanes, fail_safe_lane),
    causes(fail_safe) && el("small", {}, word(fail_safe_lane), t(": "), causes(fail_safe)),
  ];
}
