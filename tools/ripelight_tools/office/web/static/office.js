// Every view has an address. The office writes the page; this fetches it, and works its links and forms.

import { ask, download, failure, language, openApart, send, takeToken, toast } from "./api.js";
import { drawCharts, removeCharts } from "./charts.js";

const page = document.getElementById("page");
const REFRESH_MS = 30000, MOST_BYTES = 20e6;
let asked = 0, shown = "", edited = false;

const complain = (error) => toast(error.message, true);

// Only the latest request counts, however the answers arrive.
async function show({ top = false, quietly = false } = {}) {
  const mine = ++asked;
  page.ariaBusy = !quietly;
  try {
    const html = await (await ask(`/page${location.pathname}${location.search}`)).text();
    if (mine !== asked || (quietly && (edited || html === shown))) return;
    const { id } = document.activeElement, { scrollY } = window;
    removeCharts();
    page.innerHTML = shown = html;
    edited = false;
    document.documentElement.lang = language() === "zh" ? "zh-Hans" : "en";
    document.title = `${page.querySelector("h1").textContent} · Ripelight`;
    scrollTo(0, top ? 0 : scrollY);
    if (id) document.getElementById(id)?.focus({ preventScroll: true });
    drawCharts(page, go);
  } catch (error) {
    if (mine !== asked) return;
    if (shown) complain(error);
    else page.replaceChildren(Object.assign(document.createElement("p"), { className: "empty", textContent: error.message }));
  } finally {
    if (mine === asked) page.ariaBusy = false;
  }
}

function go(address, top = true) {
  if (address !== location.pathname + location.search) history.pushState(null, "", address);
  show({ top });
}

// One at a time, so that a second tap does nothing.
async function once(element, work) {
  if (element.ariaBusy === "true") return;
  element.ariaBusy = true;
  await work().catch(complain);
  element.ariaBusy = false;
}

async function encoded(file) {
  if (file.size > MOST_BYTES) throw failure("large");
  const reader = new FileReader();
  await new Promise((onload, onerror) => Object.assign(reader, { onload, onerror }).readAsDataURL(file));
  return { name: file.name, content: reader.result.split(",")[1] ?? "" };
}

async function act(form) {
  const fields = {};
  for (const [name, value] of new FormData(form)) fields[name] = value instanceof File ? await encoded(value) : value;
  const { said, details } = await send(form.getAttribute("action"), fields).finally(() => {
    for (const input of form.querySelectorAll("[type=file]")) input.value = ""; // the mended file has the same name
  });
  await show();
  toast(said);
  if (!details?.length) return;
  const list = page.querySelector("#outcome");
  list.replaceChildren(...[said, ...details].map((textContent) => Object.assign(document.createElement("li"), { textContent })));
  edited = true;
}

function submit(form) {
  if (form.getAttribute("method") === "post") return once(form, () => act(form));
  const given = [...new FormData(form)].filter(([, value]) => value);
  go(`${location.pathname}${given.length ? `?${new URLSearchParams(given)}` : ""}`, false);
}

page.addEventListener("click", (event) => {
  if (event.target.closest("#language")) {
    localStorage.language = language() === "zh" ? "en" : "zh";
    return show();
  }
  if (event.target.id === "filters") return (edited = event.target.form.classList.toggle("open"));
  const selecting = !getSelection().isCollapsed;
  const link = event.target.closest("a") ?? (selecting ? null : event.target.closest("tr")?.querySelector("a.row"));
  if (!link || (!link.dataset.as && (event.ctrlKey || event.metaKey || event.shiftKey))) return;
  event.preventDefault();
  const address = link.getAttribute("href");
  if (link.dataset.as === "file") once(link, () => download(address));
  else if (link.dataset.as === "window") event.detail > 1 || openApart(address);
  else go(address);
});
page.addEventListener("submit", (event) => {
  event.preventDefault();
  submit(event.target);
});
page.addEventListener("input", () => (edited = true));
page.addEventListener("change", ({ target }) => {
  // Another choice may make the other fields meaningless.
  for (const name of target.dataset.clears?.split(" ") ?? []) if (target.form[name]) target.form[name].value = "";
  if (target.matches("select, [type=file]")) submit(target.form);
});
addEventListener("popstate", () => {
  takeToken();
  show();
});
setInterval(() => document.hidden || !page.querySelector("[data-live]") || show({ quietly: true }), REFRESH_MS);

takeToken();
show();
