// Calls to the server's API.

// The token arrives in the link that `eca serve` prints. Store it, and remove it from the address bar.
const given = new URLSearchParams(location.search).get("token");
if (given) {
  localStorage.setItem("token", given);
  history.replaceState(null, "", location.pathname + location.hash);
}

/** Builds an API URL with the token in its query, because event streams and downloads cannot carry a header. */
export function link(path, query = {}) {
  return `api/${path}?${new URLSearchParams({ ...query, token: localStorage.getItem("token") ?? "" })}`;
}

export const get = (path, query) => send(link(path, query));

export const post = (path, body = {}) =>
  send(link(path), { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

async function send(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The server cannot be reached. Start `eca serve` again; nothing is lost.");
  });
  const isJson = response.headers.get("Content-Type")?.startsWith("application/json");
  const value = await (isJson ? response.json() : response.text());
  if (response.ok) return value;
  throw Object.assign(new Error(value.detail ?? value), { status: response.status, edited: value.edited });
}
