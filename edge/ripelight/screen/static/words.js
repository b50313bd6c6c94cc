// English is the key to Chinese, except for the device's notices, which go by their codes.

const [en, zh, zhPage] = await Promise.all(["en.json", "zh.json", "zh-page.json"].map(async (name) => (await fetch(name)).json()));

let chinese = (localStorage.language ?? navigator.language).startsWith("zh");

export const language = () => (chinese ? "zh-Hans" : "en");

export function switchLanguage() {
  chinese = !chinese;
  localStorage.language = language();
}

const find = (table, key) => (chinese && Object.hasOwn(table, key) ? table[key] : undefined);

// A stored reading keeps its code, but not the values that were filled into its sentence.
const fillIn = (text, values) =>
  text.replace(/\{(\w+)(?::[^}]*)?\}/g, (_, name) => {
    const value = values[name] ?? "…";
    return typeof value === "number" ? Math.round(value * 10) / 10 : value;
  });

export const t = (text, values = {}) => fillIn(find(zhPage, text) ?? text, values);

// A class, a target or a lane. These are the user's own, so only the demo's are known.
export const word = (text) => find(zh.words, text) ?? text;

export const label = (code) => find(zh.labels, code) ?? find(zh.words, code) ?? code.replaceAll("_", " ");

// A notice, a reading with a reason, or a bare code.
export function say({ code, text, reason, values = {} }) {
  const sentence = find(zh.notices, code);
  if (!sentence) return text ?? reason ?? (Object.hasOwn(en, code) ? fillIn(en[code], {}) : label(code));
  const own = (value) => (typeof value === "string" ? value.split(", ").map(word).join("、") : value);
  return fillIn(sentence, Object.fromEntries(Object.entries(values).map(([name, value]) => [name, name === "value" ? value : own(value)])));
}

export const gist = (code) => find(zh.notices, code)?.split(/[。，：{]/)[0] || label(code);

// With the decimals that its uncertainty warrants.
export function number(value, uncertainty) {
  const decimals = 1 - Math.floor(Math.log10(uncertainty || Math.abs(value) / 10 || 1) + 0.3);
  return value.toFixed(Math.min(Math.max(decimals, 0), 8));
}

// One fruit in a thousand is not 0%.
export const percent = (share) =>
  share > 0 && share < 0.005 ? "<1%" : share < 1 && share >= 0.995 ? ">99%" : `${Math.round(100 * share)}%`;

export function duration(seconds) {
  if (seconds < 90) return t("{n} s", { n: Math.floor(seconds) });
  if (seconds < 5400) return t("{n} min", { n: Math.round(seconds / 60) });
  if (seconds < 172800) return t("{n} h", { n: Math.round(seconds / 3600) });
  return t("{n} days", { n: Math.round(seconds / 86400) });
}

export function moment(time, seconds = true) {
  const date = new Date(time), two = (n) => String(n).padStart(2, "0");
  const clock = `${two(date.getHours())}:${two(date.getMinutes())}`;
  if (date.toDateString() === new Date().toDateString()) return seconds ? `${clock}:${two(date.getSeconds())}` : clock;
  return `${date.getFullYear()}-${two(date.getMonth() + 1)}-${two(date.getDate())} ${clock}`;
}
