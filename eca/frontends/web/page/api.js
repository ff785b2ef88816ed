// Calls to the server's API.

import { redraw } from "./redraw.js";

// The token arrives in the link that `eca serve` prints. Store it, and remove it from the address bar.
const given = new URLSearchParams(location.search).get("token");
if (given) {
  localStorage.setItem("token", given);
  history.replaceState(null, "", location.pathname + location.hash);
}

const loaded = new Map();

/** Builds an API URL with the token in its query, because event streams and downloads cannot carry a header. */
export function link(path, query = {}) {
  return `api/${path}?${new URLSearchParams({ ...query, token: localStorage.getItem("token") ?? "" })}`;
}

export const get = (path, query) => send(link(path, query));

export const post = (path, body = {}) =>
  send(link(path), { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

/**
 * Returns `{value, error, reload}` for a path at once, and redraws the page when the response arrives.
 * The path is fetched again when `version` changes. The old value stays meanwhile.
 */
export function load(path, { query, version } = {}) {
  const key = JSON.stringify([path, query]);
  if (!loaded.has(key)) loaded.set(key, { isStale: true });
  const resource = loaded.get(key);
  if ((resource.isStale || resource.version !== version) && !resource.isLoading) {
    const reload = () => {
      resource.isStale = true;
      redraw();
    };
    Object.assign(resource, { version, reload, isStale: false, isLoading: true });
    get(path, query)
      .then(
        (value) => ({ value, error: null }),
        (error) => ({ error }),
      )
      .then((result) => Object.assign(resource, result, { isLoading: false }))
      .then(redraw);
  }
  return resource;
}

export const forgetLoaded = () => loaded.clear();

export const sleep = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

/** Keeps `{value, error}` up to date with a path, once a second while the tab is visible, until `signal` aborts. */
export function poll(path, signal) {
  const resource = {};
  (async () => {
    while (!signal?.aborted) {
      if (!document.hidden) {
        Object.assign(
          resource,
          await get(path).then(
            (value) => ({ value, error: null }),
            (error) => ({ error }),
          ),
        );
        redraw();
      }
      await sleep(1000);
    }
  })();
  return resource;
}

async function send(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The server cannot be reached. If it has stopped, run `eca serve` and open its new link.");
  });
  const isJson = response.headers.get("Content-Type")?.startsWith("application/json");
  const value = await (isJson ? response.json() : response.text());
  if (response.ok) return value;
  throw Object.assign(new Error(value.detail ?? value), { status: response.status, edited: value.edited });
}
