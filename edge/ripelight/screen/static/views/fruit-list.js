// Fruit: finding one by its name, its lot or its verdict.

import { link, narrow } from "../address.js";
import { ask, refresh } from "../api.js";
import { button, el } from "../dom.js";
import { enterValue } from "../forms/fruit.js";
import { pickLot } from "../forms/lot.js";
import { buttons, card, filter, fruitRow, list, pager, pageStart, searchBox } from "../parts.js";
import { className, NOT_DETECTED, SUSPECTED } from "../readings.js";
import { t } from "../words.js";

export const still = true;

export const load = ({ query }) => ask("fruit", { ...query, before: pageStart(query) });

function verdicts({ products }) {
  const classes = products.flatMap(({ models }) => models.flatMap((model) => (model.screen ? [SUSPECTED, NOT_DETECTED] : model.classes)));
  const own = [...new Set([...products.flatMap(({ lanes }) => lanes), ...classes])].map((name) => [name, className(name)]);
  return [...own, ["ok", t("Graded")], ["uncertain", t("Uncertain")], ["refused", t("Refused")], ["diverted", t("Not counted")], ["void", t("Voided")]];
}

function lotFilter(lot, query) {
  if (lot) return el("a", { class: "button chosen", href: link("fruit", { ...query, lot: "", before: "" }), "aria-label": t("All lots") }, el("span", {}, lot.name), " ✕");
  return button(t("Choose a lot"), () => pickLot(t("Choose a lot"), "", t("Show"), null, ({ number }) => narrow({ lot: number })));
}

export function render({ rows, older, lot, scanned }, state, place) {
  const { query } = place, newer = state.fruit > scanned;
  const filters = [searchBox(t("Name or F number"), query), filter(t("Verdict"), "verdict", query, verdicts(state)), lotFilter(lot, query)];
  const showNewer = () => (query.before ? narrow({}) : refresh());
  return card(
    "fruit",
    null,
    el("div", { class: "fields", role: "search" }, filters),
    buttons(
      button(t("Laboratory values"), () => enterValue(null, state.models)),
      button(t("Show new fruit"), showNewer, { "aria-disabled": `${!newer}` }),
    ),
    list(rows.map(fruitRow), t("No fruit was found.")),
    pager(place, older),
  );
}
