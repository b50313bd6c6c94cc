// Talking to the device.

import { $, el } from "./dom.js";
import { say, t } from "./words.js";

export function address(path, query = {}) {
  const given = Object.entries({ ...query, token: localStorage.token }).filter(([, value]) => value != null);
  return `api/${path}?${new URLSearchParams(given)}`;
}

// Rejects with the device's notice, or with an Error if the device does not answer in time.
export async function ask(path, query, seconds = 10, options = {}) {
  const response = await fetch(address(path, query), { ...options, signal: AbortSignal.timeout(1000 * seconds) });
  const answer = await response.json();
  if (!response.ok) throw answer;
  return answer;
}

export const refresh = () => dispatchEvent(new Event("refresh"));

let queue = Promise.resolve();

// Actions reach the device in the order of the taps: a name must be there before its scan.
export function act(action) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(action) };
  const done = queue.then(() => ask("do", {}, 10, options));
  queue = done.then(refresh, refresh);
  return done;
}

// For an action outside any form. Resolves to whether the device took it.
export const send = (action) => act(action).then(() => true, complain);

export const explain = (failure) => (failure.text ? say(failure) : t("The device did not answer. Look whether it was done."));

export const complain = (failure) => toast(explain(failure), true);

let toastTimer;

export function toast(text, bad = false) {
  Object.assign($("toast"), { textContent: text, className: bad ? "bad" : "", hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").hidden = true), bad ? 6000 : 2000);
}

// Tried first, because a browser would not say why the device turned a download down.
async function download(event) {
  const href = event.currentTarget.href;
  event.preventDefault();
  toast(t("Preparing the file…"));
  try {
    const response = await fetch(href);
    if (!response.ok) throw await response.json();
    await response.body.cancel();
    el("a", { href, download: "" }).click();
  } catch (failure) {
    complain(failure);
  }
}

// Of one lot, or else of everything.
export const downloads = (lot) =>
  Object.entries({ fruit: t("Fruit, CSV"), readings: t("Readings, CSV"), spectra: t("Spectra, CSV") }).map(([table, text]) =>
    el("a", { class: "button", href: address(`${table}.csv`, { lot }), onclick: download }, text),
  );
