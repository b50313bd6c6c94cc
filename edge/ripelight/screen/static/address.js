// The page's address, such as #/fruit?lot=3. Any other fragment is the token from the device's link.

// The token is remembered, so that the bare address works from then on.
function takeToken() {
  if (/^#[^/]/.test(location.hash)) localStorage.token = location.hash.slice(1);
}

takeToken();
addEventListener("hashchange", takeToken);

export function here() {
  const [, section = "", number, query] = /^#\/(\w*)(?:\/(\d{1,15}))?(?:\?(.*))?$/.exec(location.hash) ?? [];
  return { section, number, query: Object.fromEntries(new URLSearchParams(query)) };
}

export function link(path, query = {}) {
  const given = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value)));
  return `#/${path}${given && "?"}${given}`;
}

export function go(path) {
  location.hash = link(path);
}

// A new search begins at its first page, and takes the last one's place in the browser's history.
export function narrow(changes) {
  const { section, query } = here();
  location.replace(link(section, { ...query, before: "", after: "", ...changes }));
}
