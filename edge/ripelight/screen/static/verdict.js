// What became of the last thing scanned: in full at the top, and in one line above Scan where a phone has no room.

import { link } from "./address.js";
import { $, el, icon, show } from "./dom.js";
import { fruitNumber, isSimulated, resultOf, simulatedMark, why } from "./readings.js";
import { duration, say, t, word } from "./words.js";

const OLD_S = 120;
const LEAST_PX = 20, MOST_PX = 72;
const IN_VIEW = 0.7; // of its height

function panel({ kind = "", shape, headline, body, about, name }) {
  $("verdict").className = $("latest").className = `tone ${kind}`;
  const big = el("p", { class: "big" }, shape && icon(shape), el("span", {}, headline));
  show("verdict", el("p", { class: "about" }, about), el("div", { class: "body" }, big, body));
  show("latest", (shape || body) && [shape && icon(shape), headline, el("span", {}, name)]);
  fitHeadline();
  // It never shrinks again, or the buttons below would move under the thumb with every fruit.
  if (kind !== "lost" && $("verdict").offsetHeight) $("verdict").style.minHeight = `${$("verdict").offsetHeight}px`;
}

// The one line stands in for a verdict that is scrolled away.
const noteInView = (entries) => document.body.classList.toggle("verdict-in-view", entries.at(-1).intersectionRatio >= IN_VIEW);
new IntersectionObserver(noteInView, { threshold: IN_VIEW }).observe($("verdict"));

addEventListener("resize", () => ($("verdict").style.minHeight = ""));

// By measuring, as neither the font nor a lane's name is ours.
function fitHeadline() {
  const verdict = $("verdict"), big = verdict.querySelector(".big"), range = new Range();
  if (!big.clientWidth) return;
  range.selectNodeContents(big.lastChild);
  const ems = range.getClientRects()[0].width / parseFloat(getComputedStyle(big).fontSize) + 1.4; // with its icon
  const size = Math.min(big.clientWidth / Math.max(ems, 6.5), innerHeight / 12, MOST_PX);
  verdict.style.setProperty("--headline", `${Math.max(Math.floor(size / 2) * 2, LEAST_PX)}px`);
}

function showResult({ readings, age }) {
  const result = resultOf(readings), [first] = readings;
  const name = `${first.fruit}${first.lane && result.kind !== "ok" ? ` → ${word(first.lane)}` : ""}`;
  const about = [
    el("a", { href: link(`fruit/${fruitNumber(first.fruit_id)}`) }, name),
    age >= 5 && t("{time} ago", { time: duration(age) }),
    isSimulated(readings) && simulatedMark(),
  ];
  panel({ ...result, kind: age > OLD_S ? "old" : result.kind, about, name });
}

function checkOutcome({ code, values }) {
  if (code === "check_passed") return { kind: "good", shape: "good", headline: t("Check passed") };
  if (code === "check_baseline") return { headline: t("Check {have} of {need}", values) };
  if (code === "check_failed") return { kind: "suspected", shape: "suspected", headline: t("Check failed") };
  return { kind: "refused", shape: "refused", headline: t("Check refused") };
}

export function showVerdict(state) {
  const { verdict, problem, point, points, scanning, checking, check, cycle } = state;
  const checked = check && !point, name = checking || checked ? t("Check sample") : state.name;
  const tell = (fields) => panel({ about: [el("b", {}, name), state.simulated && simulatedMark()], name, ...fields });
  const dots = points <= 10 ? el("p", { class: "dots" }, "●".repeat(point) + "○".repeat(points - point)) : [];
  if (scanning && cycle === "points") tell({ headline: t("Scanning…"), body: [] });
  else if (checked) tell({ ...checkOutcome(check), body: [check, checking && problem].map((each) => each && why(say(each))) });
  else if (verdict && !(problem && verdict.readings[0].code === "no_model")) showResult(verdict);
  else if (problem) tell({ kind: "refused", shape: "refused", headline: t("Scan refused"), body: why(say(problem)) });
  else if (point) tell({ headline: t("{point} of {points} points", { point, points }), body: dots });
  else tell({ headline: t("No result yet") });
}

export function showLost(failure) {
  const text = failure?.text ? say(failure) : t("Nothing on this page is current. Check the device and the Wi-Fi.");
  panel({ kind: "lost", shape: "lost", headline: failure ? t("No connection") : t("Connecting…"), body: failure && why(text) });
}
