// Health: the alarms in full, the state of each part, and the control charts.

import { act, ask } from "../api.js";
import { controlChart } from "../charts.js";
import { question } from "../dialog.js";
import { button, el, icon } from "../dom.js";
import { card } from "../parts.js";
import { duration, moment, percent, say, t, word } from "../words.js";

const DAY_S = 86400;
const SHAPES = { good: "good", due: "uncertain", bad: "suspected" };

export const load = () => ask("charts");

export const render = (charts, state) => [
  state.alarms.length > 0 && card("alarm-list", t("Alarms"), state.alarms.map(alarmInFull)),
  card("health", t("Health"), parts(state, charts)),
  state.cycle !== "cubes" && card("charts", t("Control charts"), chartGroups(charts)),
];

function alarmInFull(alarm) {
  const text = say(alarm), quoted = text !== alarm.text && alarm.values.cause; // only the English holds it
  return el("div", {}, el("p", {}, text), quoted && el("details", {}, el("summary", {}, t("Details")), alarm.text));
}

function chartGroups(charts) {
  const restart = (subject) => () =>
    question(t("Start a new chart"), t("Start anew only after changing the sample, the standard or the lamp. The alarm will clear."), {
      [t("Start a new chart")]: () => act({ do: "restartchart", subject }),
    });
  const groups = Object.entries({ sample: t("Check sample"), white: t("White reference") }).map(([subject, title]) => {
    const own = charts.filter((chart) => chart.subject === subject);
    return own.length > 0 && [el("h4", {}, title), own.map(controlChart), button(t("Start a new chart"), restart(subject), { name: subject })];
  });
  return [!groups[0] && el("small", {}, t("Scan the same stable sample once a day, with the Check sample button.")), groups];
}

function parts(state, charts) {
  const { alarms, store, link, clock, instrument, references_left_s: left } = state;
  const quiet = (pattern) => !alarms.some((alarm) => pattern.test(alarm.code));
  const row = (name, standing, ...facts) => {
    const kind = standing === "due" ? "due" : standing ? "good" : "bad";
    return [el("dt", {}, name), el("dd", { class: kind }, icon(SHAPES[kind]), facts.filter(Boolean).join(" · "))];
  };
  const sample = charts.findLast((chart) => chart.subject === "sample"), checked = sample?.times.at(-1);
  const due = !checked || (clock.set && clock.now - checked > DAY_S);
  const free = store.free_mb < 1000 ? `${Math.round(store.free_mb)} MB` : `${(store.free_mb / 1000).toFixed(1)} GB`;
  const waiting = t("{n} waiting", { n: (link ?? store).backlog });
  return el(
    "dl",
    {},
    state.cycle === "cubes"
      ? row(t("Camera"), quiet(/^cube_/), instrument === "camera" ? t("cubes arrive") : (instrument ?? t("no cube yet")))
      : [
          row(t("Spectrometer"), instrument && quiet(/^spectrometer_/), instrument ?? t("not connected")),
          row(t("References"), quiet(/^(white|lamp)_/) && (left > 0 || "due"), left > 0 ? t("good for {time}", { time: duration(left) }) : t("needed")),
          row(
            t("Check sample"),
            quiet(/^sample_/) && ((!due && !!sample.limits) || "due"),
            checked && moment(1000 * checked, false),
            due && t("due"),
            sample && !sample.limits && t("no limits yet"),
            !quiet(/^sample_/) && t("Drifted"),
          ),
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
