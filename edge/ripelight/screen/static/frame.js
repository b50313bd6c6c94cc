// What is always in view: the product and the open lot, the alarms, the prompt, the fruit's name and Scan.

import { link } from "./address.js";
import { send } from "./api.js";
import { $, button, el, icon, show } from "./dom.js";
import { startLot } from "./forms/lot.js";
import { say, t, word } from "./words.js";

const MOST_ALARMS = 3; // lines; more would leave a phone no room to work

export function showOpenLot(lot, state) {
  const labelled = (label, text) => [el("small", {}, label), el("b", { title: text }, text)];
  const models = state.models.map((model) => model.name).join(", ") || t("none"); // stand for a product without a name
  show(
    "open-lot",
    el("p", {}, state.product ? labelled(t("Product"), word(state.product)) : labelled(t("Model"), models)),
    lot
      ? el("a", { href: link(`lots/${lot.number}`) }, labelled(`${t("Lot")} · ${t("{n} fruit", { n: lot.fruit })}`, lot.name))
      : el("a", { href: link("lots"), class: "none" }, labelled(t("Lot"), t("None is open"))),
    button(t("New lot"), () => startLot(state, lot)),
  );
}

export function showAlarms(alarms) {
  const texts = alarms.map(say), more = texts.length - MOST_ALARMS + 1;
  if (more > 1) texts.splice(MOST_ALARMS - 1, more, t("{n} more alarms", { n: more }));
  show("alarms", texts.map((text) => el("a", { href: link("health") }, icon("suspected"), el("span", {}, text))));
}

export function showTabs(section) {
  const tabs = { "": t("Work"), lots: t("Lots"), fruit: t("Fruit"), health: t("Health") };
  show("tabs", Object.entries(tabs).map(([path, text]) => el("a", { href: link(path), "aria-current": path === section && "page" }, text)));
  document.body.classList.toggle("working", !section);
}

export function showDock(state) {
  const { cycle, prompt, problem, scanning, point, checking } = state, code = prompt?.code, byHand = cycle === "points";
  const presses = { take_dark: t("Take dark"), take_white: t("Take white"), light_lamp: t("Light the lamp") };
  show("prompt", prompt && say(prompt), cycle === "belt" && problem && code !== "belt_grading" && code !== problem.code && el("small", {}, " ", say(problem)));
  show("scan", presses[code] ?? t("Scan"));
  $("scan").hidden = !byHand && code !== "belt_white_due" && code !== "lamp_rested";
  // Not `disabled`, which would take the keyboard's focus away at each press.
  $("scan").setAttribute("aria-disabled", scanning || /^(wait_|other_code)/.test(code));
  $("name-form").hidden = !byHand;
  show("name-label", point && !checking ? t("This fruit's name") : t("Next fruit's name"));
  showName(state);
}

let typing = false, seen;

// The field holds the name until the device has used it, and never loses what is being typed.
function showName({ name, fruit }) {
  if (!typing && seen !== (seen = `${fruit} ${name}`)) $("name").value = name;
}

async function sendName() {
  if (!typing) return;
  const name = $("name").value.trim();
  typing = false;
  if (!(await send(name ? { do: "namefruit", name } : { do: "clearname" }))) typing = true;
}

$("name").oninput = () => (typing = true);
$("name").onfocus = () => $("name").select(); // a barcode reader that types then replaces it
$("name").onblur = sendName;
$("name-form").onsubmit = (event) => {
  event.preventDefault();
  sendName();
  if (document.activeElement === $("name")) $("name").select();
};
$("latest").onclick = () => $("verdict").scrollIntoView();
$("scan").onclick = () => {
  sendName();
  if ($("scan").getAttribute("aria-disabled") !== "true") send({ do: "scan" });
};
