// Lots: finding one among a season's.

import { ask, downloads } from "../api.js";
import { el } from "../dom.js";
import { outcomes } from "../figures.js";
import { buttons, card, filter, joined, list, pager, pageStart, row, searchBox } from "../parts.js";
import { moment, t, word } from "../words.js";

export const still = true;

export const load = ({ query }) => ask("lots", { ...query, before: pageStart(query) });

function lotRow({ lot, outcome, simulated }) {
  const [kind, shape, verdict] = outcomes()[outcome] ?? [];
  return row(`lots/${lot.number}`, {
    kind,
    shape,
    name: lot.name,
    about: joined(lot.grower, lot.block, word(lot.product)),
    result: verdict,
    detail: joined(t("{n} fruit", { n: lot.fruit }), !lot.closed && t("open")),
    time: moment(lot.started, false),
    simulated,
  });
}

export function render({ rows, older }, { products }, place) {
  const filters = [
    searchBox(t("Name, grower, block or note"), place.query),
    filter(t("Verdict"), "verdict", place.query, Object.entries(outcomes()).map(([outcome, [, , text]]) => [outcome, text])),
    products.length > 1 && filter(t("Product"), "product", place.query, products.map(({ name }) => [name, word(name)])),
  ];
  return [
    card("lots", null, el("div", { class: "fields", role: "search" }, filters), list(rows.map(lotRow), t("No lot was found.")), pager(place, older)),
    card("downloads", t("Download everything"), buttons(downloads())),
  ];
}
