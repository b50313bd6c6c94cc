// What was done to a lot or a fruit, the latest first.

import { el } from "./dom.js";
import { detailNames } from "./forms/lot.js";
import { joined } from "./parts.js";
import { moment, t } from "./words.js";

function edits(change, words) {
  const details = Object.entries(detailNames()).filter(([name]) => name in change).map(([name, text]) => [text, change[name] || "–"]);
  const specified = change.specification && [t("Specification"), words || t("none")];
  return joined([...details, specified].map((pair) => pair?.join(t(": "))));
}

// `words` name the lot or the specification in the change.
function told(change, words) {
  if (change.kind === "lot_started") return t("Started as {name}", change.lot);
  if (change.kind === "lot_closed") return change.closed ? t("Closed") : t("Continued");
  if (change.kind === "lot_merged") return t("Merged into {name}", { name: words });
  if (change.kind === "lot_edited") return edits(change, words);
  if (change.kind !== "fruit_edited") return null;
  return joined(`${t("Name")}${t(": ")}${change.name || "–"}`, `${t("Lot")}${t(": ")}${words || "–"}`, change.void && t("Voided"));
}

export function record(changes) {
  const lines = changes.map(({ time, change, words }) => [moment(time, false), told(change, words)]).filter(([, text]) => text);
  return el("dl", { class: "record" }, lines.map(([time, text]) => [el("dt", {}, time), el("dd", {}, text)]));
}
