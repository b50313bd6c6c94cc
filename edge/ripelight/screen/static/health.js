// The alarms, and the state of each part.

import { el, icon, show } from "./dom.js";
import { duration, moment, percent, say, t, word } from "./words.js";

const DAY_S = 86400;
const SHAPES = { good: "good", due: "uncertain", bad: "suspected" };

export function showAlarms(alarms) {
  show("alarms", alarms.map((alarm) => el("p", {}, icon("suspected"), say(alarm))));
}

export function showHealth(state, charts) {
  const { alarms, store, link, clock, instrument, references_left_s: left } = state;
  const quiet = (pattern) => !alarms.some((alarm) => pattern.test(alarm.code));
  const row = (name, standing, ...facts) => {
    const kind = standing === "due" ? "due" : standing ? "good" : "bad";
    return [el("dt", {}, name), el("dd", { class: kind }, icon(SHAPES[kind]), facts.filter(Boolean).join(" · "))];
  };
  const checked = charts.findLast((chart) => chart.subject === "sample")?.times.at(-1);
  const due = !checked || (clock.set && clock.now - checked > DAY_S);
  const free = store.free_mb < 1000 ? `${Math.round(store.free_mb)} MB` : `${(store.free_mb / 1000).toFixed(1)} GB`;
  const waiting = t("{n} waiting", { n: (link ?? store).backlog });
  show(
    "health-list",
    state.cycle === "cubes"
      ? row(t("Camera"), quiet(/^cube_/), instrument === "camera" ? t("cubes arrive") : (instrument ?? t("no cube yet")))
      : [
          row(t("Spectrometer"), instrument && quiet(/^spectrometer_/), instrument ?? t("not connected")),
          row(t("References"), quiet(/^(white|lamp)_/) && (left > 0 || "due"), left > 0 ? t("good for {time}", { time: duration(left) }) : t("needed")),
          row(t("Check sample"), quiet(/^sample_/) && (!due || "due"), checked && moment(1000 * checked, false), due && t("due"), !quiet(/^sample_/) && t("Drifted")),
        ],
    row(
      t("Disk"),
      quiet(/^(disk_|cannot_store|database_|record_)/),
      t("{free} free", { free }),
      store.hours_left !== null && t("{time} of scanning", { time: duration(3600 * store.hours_left) }),
    ),
    link
      ? row(t("Outbox"), link.connected && quiet(/^broker_/), link.connected ? t("broker connected") : t("broker not reached"), waiting)
      : row(t("Outbox"), true, t("no broker is set")),
    row(t("Clock"), clock.set || "due", moment(1000 * clock.now, false), !clock.set && t("not synchronised")),
    state.models.map((model) =>
      row(
        t("Model"),
        !alarms.some((alarm) => alarm.code === "doubt_drift" && alarm.values.model === model.name),
        `${model.name} (${word(model.target)})`,
        model.uncertain !== null && t("lately {share} uncertain", { share: percent(model.uncertain) }),
      ),
    ),
    !state.models.length && row(t("Model"), true, t("none: scans are kept for a calibration")),
  );
}
