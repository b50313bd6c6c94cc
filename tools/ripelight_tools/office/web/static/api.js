// Talking to the office.

// The link's fragment is the token. It is remembered, so that the bare address works from then on.
export function takeToken() {
  if (!location.hash) return;
  localStorage.token = location.hash.slice(1);
  history.replaceState(null, "", location.pathname + location.search);
}

export const language = () => ((localStorage.language ?? navigator.language).startsWith("zh") ? "zh" : "en");

function address(path) {
  const url = new URL(`/api${path}`, location.origin);
  url.searchParams.set("language", language());
  if (localStorage.token) url.searchParams.set("token", localStorage.token);
  return url;
}

// The only words that cannot come from the office itself.
const SAYS = {
  silent: { en: "The office does not answer. Is it still running?", zh: "办公室程序没有响应，请确认它仍在运行。" },
  fault: { en: "The office failed at this. Its terminal says why.", zh: "办公室程序处理失败，原因见其终端窗口。" },
  not_admitted: { en: "Open the link that the office printed when it started.", zh: "请打开办公室程序启动时显示的链接。" },
  large: { en: "That file is too large: 20 MB is the most.", zh: "文件太大：最多 20 MB。" },
};
export const failure = (code) => new Error(SAYS[code][language()]);

// Rejects with an Error that says why.
export async function ask(path, options) {
  const response = await fetch(address(path), options).catch(() => Promise.reject(failure("silent")));
  if (response.ok) return response;
  const notice = await response.json().catch(() => ({ code: "fault" }));
  throw notice.code in SAYS ? failure(notice.code) : new Error(notice.values?.cause ?? notice.text);
}

export async function send(path, fields) {
  const headers = { "Content-Type": "application/json" };
  return (await ask(path, { method: "POST", headers, body: JSON.stringify(fields) })).json();
}

let toastTimer;

export function toast(text, bad = false) {
  const box = document.getElementById("toast");
  Object.assign(box, { textContent: text, className: bad ? "bad" : "", hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.hidden = true), bad ? 10000 : 2500);
}

// Fetched first, because a browser would not say why the office turned a download down.
export async function download(path) {
  const response = await ask(path), link = document.createElement("a");
  link.href = URL.createObjectURL(await response.blob());
  link.download = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

export const openApart = (path) => open(address(path), "_blank");
