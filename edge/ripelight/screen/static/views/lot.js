// One lot: its verdict, pack-out and figures, its receipt, and what was corrected.

import { link } from "../address.js";
import { address, ask, downloads } from "../api.js";
import { button, el } from "../dom.js";
import { lotVerdict, shareBar, targetFigures } from "../figures.js";
import { closeLot, continueLot, describeLot, detailNames, mergeLot } from "../forms/lot.js";
import { specify } from "../forms/specification.js";
import { buttons, card, causes, facts, joined, laneBars } from "../parts.js";
import { record } from "../record.js";
import { language, moment, t, word } from "../words.js";

export const load = ({ number }) => ask(`lots/${number}`, { language: language() });

export function render(report, state) {
  const { lot, summary, targets, notes, into, changes } = report;
  const standing = into ? t("merged") : lot.closed ? t("closed") : t("open");
  const title = el("h2", {}, lot.name, " ", el("small", {}, joined(t("{n} fruit", { n: lot.fruit }), standing)));
  const changed = card("record", t("Record"), record(changes));
  if (into) return [card("lot", null, title, el("p", {}, t("Its fruit are now in"), " ", el("a", { href: link(`lots/${into.number}`) }, into.name))), changed];
  const limits = (model) => targets.find((each) => each.target === model.target)?.limits;
  return [
    card("lot", null, title, actions(report), targets.length > 0 && lotVerdict(report), summary.within && shareBar(t("In specification"), summary.within)),
    packOut(report, state),
    summary.models.map((model, index) => model.target && card(null, null, targetFigures(model, notes[index], limits(model)))),
    card("about", t("About this lot"), about(report), buttons(button(t("Edit lot"), () => describeLot(lot)), button(t("Merge lot"), () => mergeLot(lot)))),
    card("downloads", t("Download"), buttons(downloads(lot.id))),
    changed,
  ];
}

// The receipt has no script of its own.
function printed(event) {
  const tab = open(event.currentTarget.href);
  tab?.addEventListener("load", () => tab.print());
  return !tab;
}

function actions({ lot, targets, open }) {
  return buttons(
    el("a", { class: "button", href: address(`lots/${lot.number}/receipt`, { language: language() }), onclick: printed }, t("Print receipt")),
    el("a", { class: "button", href: link("fruit", { lot: lot.number }) }, t("Its fruit")),
    targets.length > 0 && button(t("Specification"), () => specify(lot, targets), { name: "specify" }),
    lot.closed ? button(t("Continue lot"), () => continueLot(lot, open), { name: "continue" }) : button(t("Close lot"), () => closeLot(lot), { name: "close" }),
  );
}

function packOut({ lot, summary: { lanes, diverted, voided } }, { fail_safe_lane, products }) {
  // In the product's order, not by count, so that the bars do not change places.
  const order = products.find(({ name }) => name === lot.product)?.lanes.filter((lane) => Object.hasOwn(lanes, lane)) ?? [];
  const apart = (verdict, text) => el("a", { href: link("fruit", { lot: lot.number, verdict }) }, text);
  const lines = [
    ...laneBars({ ...Object.fromEntries(order.map((lane) => [lane, 0])), ...lanes }, fail_safe_lane),
    causes(diverted) && apart("diverted", [t("Not counted"), t(": "), causes(diverted)]),
    voided > 0 && apart("void", [t("Voided"), t(": "), voided]),
  ];
  return lines.some(Boolean) && card("pack-out", t("Pack-out"), lines);
}

function about({ lot }) {
  return [
    facts([
      [t("Product"), word(lot.product)],
      ...Object.entries(detailNames()).slice(1).map(([name, text]) => [text, lot[name]]),
      [t("Started"), moment(lot.started, false)],
      [t("Closed"), lot.closed && moment(lot.closed, false)],
    ]),
    el("small", {}, t("Limits are 95% confidence limits for the lot, if its fruit were picked at random.")),
  ];
}
