// The page: it keeps asking the device, and shows the answers in the frame and in the view that the address names.

import { here } from "./address.js";
import { ask, refresh } from "./api.js";
import { showDemo, showTools } from "./aside.js";
import { $, dropDoubleTaps, el, show } from "./dom.js";
import { showAlarms, showDock, showOpenLot, showTabs } from "./frame.js";
import { showLost, showVerdict } from "./verdict.js";
import * as fruitList from "./views/fruit-list.js";
import * as fruit from "./views/fruit.js";
import * as health from "./views/health.js";
import * as lotList from "./views/lot-list.js";
import * as lot from "./views/lot.js";
import * as work from "./views/work.js";
import { language, say, switchLanguage, t } from "./words.js";

const STATE_S = 0.25, RECORDS_S = 1, PATIENCE_S = 2;

// A view has `load(place)`, which asks for its records, and `render(records, state, place)`.
// One that is `still` is loaded only when the operator does something, so that its rows stay under the pointer.
const VIEWS = { "": [work], lots: [lotList, lot], fruit: [fruitList, fruit], health: [health] };

let state, lost, openLot;
let place, view, records, refusal, stale;

// Calls `work` while the page is in view, and at once after an action. An overtaken answer is dropped.
function keep(seconds, work, done, failed = () => {}) {
  let timer, turn = 0;
  async function again() {
    const mine = ++turn;
    clearTimeout(timer);
    if (document.hidden) return;
    const [answer] = await Promise.allSettled([work()]);
    if (mine !== turn) return;
    timer = setTimeout(again, 1000 * seconds);
    if (answer.status === "fulfilled") done(answer.value);
    else failed(answer.reason);
    draw();
  }
  addEventListener("refresh", again);
}

function draw() {
  document.body.classList.toggle("offline", !state);
  for (const part of document.querySelectorAll("#open-lot, #dock, #tools, #demo")) part.disabled = !state;
  $("view").inert = !state;
  showTabs(place.section);
  if (!state) return showLost(lost);
  show("device", state.device);
  $("simulated").hidden = !state.simulated;
  if (openLot !== undefined) showOpenLot(openLot, state);
  showAlarms(state.alarms);
  showVerdict(state);
  showDock(state);
  showTools(state);
  showDemo(state);
  show("view", refusal ? el("p", { class: "card" }, say(refusal)) : records && view.render(records, state, place));
}

function arrive() {
  const before = place;
  place = here();
  if (!Object.hasOwn(VIEWS, place.section)) place.section = "";
  if (place.section !== before?.section || place.number !== before?.number) {
    view = VIEWS[place.section].at(place.number ? -1 : 0);
    records = refusal = null;
    if (before) $("view").focus({ preventScroll: true });
  }
  if (document.activeElement.type !== "search") $("view").scrollTop = $("view").parentNode.scrollTop = 0;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  draw();
  refresh();
}

// The device changes the lot in its own time, and a barcode may ask for that too.
function noteOpenLot(fresh) {
  const changed = openLot !== undefined && openLot?.id !== fresh?.id;
  openLot = fresh;
  if (changed) refresh();
}

function translate() {
  document.documentElement.lang = language();
  show("language", language() === "en" ? "中文" : "English");
  for (const node of document.querySelectorAll("[data-t]")) node.textContent = t((node.dataset.t ||= node.textContent));
}

$("language").onclick = () => {
  switchLanguage();
  translate();
  draw();
  refresh();
};
// A phone that wakes shows its last picture first, so that picture must hold no verdict.
document.addEventListener("visibilitychange", () => {
  state = lost = null;
  draw();
  refresh();
});
addEventListener("hashchange", arrive);
addEventListener("refresh", () => (stale = true));

keep(STATE_S, () => ask("state", {}, PATIENCE_S), (fresh) => (state = fresh), (failure) => ([state, lost] = [null, failure]));
keep(RECORDS_S, () => ask("lots/open"), noteOpenLot);
keep(
  RECORDS_S,
  () => (view.still && !stale ? records : view.load(place)),
  (fresh) => ([records, refusal, stale] = [fresh, null, false]),
  (failure) => (refusal = failure.text && failure),
);
dropDoubleTaps();
translate();
arrive();
