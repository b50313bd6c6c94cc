// How a fruit's readings are put. Each kind has its own word and shape, besides its colour.

import { el } from "./dom.js";
import { number, say, t, word } from "./words.js";

export const SUSPECTED = "suspected: send to a laboratory", NOT_DETECTED = "not detected";

export const simulatedMark = () => el("span", { class: "simulated" }, t("Simulated"));
export const isSimulated = (readings) => readings.some((reading) => reading.emulated || reading.simulated);
export const fruitNumber = (id) => id.split("F").at(-1);

export const className = (name) =>
  name === SUSPECTED ? t("Suspected") : name === NOT_DETECTED ? t("Not detected") : word(name);

export function valueOf({ value, low, high, unit, plausible, status }) {
  if (value === null) return "–";
  if (typeof value === "number") return `${number(value, high - low)} ${unit}`.trim();
  return status === "uncertain" && plausible.length > 1 ? plausible.map(word).join(t(" or ")) : className(value);
}

function detailOf({ value, low, high, plausible }) {
  if (value === SUSPECTED && plausible.length) return t("most like {name}", { name: word(plausible[0]) });
  if (low === null) return "";
  return t("90% interval: {low} to {high}", { low: number(low, high - low), high: number(high, high - low) });
}

// The worst of a fruit's readings speaks for it.
function kindOf(readings) {
  if (readings.some((reading) => reading.value === SUSPECTED)) return "suspected";
  if (readings[0].cause) return "refused";
  if (readings[0].code === "no_model") return "ok";
  return ["refused", "uncertain"].find((status) => readings.some((reading) => reading.status === status)) ?? "ok";
}

export const why = (text) => el("p", { class: "why" }, text);
const line = (...parts) => el("p", { class: "line" }, parts);

export function resultOf(readings) {
  const kind = kindOf(readings), [first] = readings;
  const valued = readings.filter((reading) => reading.value !== null);
  const undetected = valued.some((reading) => reading.value === NOT_DETECTED);
  const lone = kind === "ok" && !first.lane ? valued[0] : valued.find((reading) => reading.value === SUSPECTED);
  const words = { suspected: t("Suspected"), uncertain: t("Uncertain"), refused: first.cause ? t("Not counted") : t("Scan refused") };
  const reasons = [...readings.filter((reading) => reading.code).map(say), first.cause && say({ code: first.cause })];
  return {
    kind,
    shape: kind === "ok" && undetected ? "undetected" : kind,
    headline: words[kind] ?? (first.lane ? word(first.lane) : lone ? valueOf(lone) : t("Stored")),
    values: valued.filter((reading) => reading !== lone).map(valueOf),
    body: [
      kind === "suspected" && line(t("Send this fruit to a laboratory.")),
      valued.map((reading) =>
        reading === lone
          ? why([word(reading.target), detailOf(reading)].filter(Boolean).join(" · "))
          : line(`${word(reading.target)}${t(": ")}${valueOf(reading)} `, detailOf(reading) && el("span", {}, detailOf(reading))),
      ),
      [...new Set(reasons.filter(Boolean))].map(why),
      undetected && why(t("This is only a screening. It does not show that the fruit is free of residue.")),
    ],
  };
}
