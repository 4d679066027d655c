// The API client. A request whose outcome is unknown is sent again, under the same key.

const SILENCE_MS = 10_000; // a big answer may take longer, as long as it keeps coming
const RETRY_FOR_MS = 60_000;
const RETRIED = new Set([429, 502, 503, 504]);
const DECIDED = new Set([409, 422]); // under a key, these are the answer to every attempt
const UNREACHABLE = { status: 0, code: "unreachable", detail: "The server did not answer." };
const OFFLINE = { status: 0, code: "offline", detail: "This device is offline." };

/** The path that a proxy serves Redfelt under, such as "/casino". Empty at the root. */
export const PREFIX = new URL("../..", import.meta.url).pathname.slice(0, -1);

/**
 * An RFC 9457 problem, with all of its members. `status` is 0 where no answer came.
 * `outcomeUnknown` says that the request may have changed something all the same.
 */
export class Problem extends Error {
  constructor({ status, code, detail, errors, outcomeUnknown = false, ...members }) {
    super(detail);
    Object.assign(this, members, { status, code, detail, errors: errors ?? [], outcomeUnknown });
  }
}

export const hex = (bytes) =>
  Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");

export const randomHex = (bytes = 16) => hex(crypto.getRandomValues(new Uint8Array(bytes)));

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Spread out, so that a restarted server does not meet all its clients at once. */
export const backoffMs = (attempt) =>
  Math.min(250 * 2 ** attempt, 3000) * (0.5 + Math.random() / 2);

/** A template tag that escapes each value: path`/v1/tables/${id}`. */
export const path = (parts, ...values) =>
  String.raw({ raw: parts }, ...values.map(encodeURIComponent));

/**
 * Every call takes these options:
 * - `signal` cancels the request and its retries. The Problem's code is then "cancelled".
 * - `onRetry(problem)` hears at once of each failed attempt that will be followed by another.
 * - `retryForMs` is how long to keep trying, and `key` is the Idempotency-Key of a POST.
 */
export class Api {
  #skewMs = 0;

  /** `onUnauthorized` hears of every 401. */
  constructor(token = null, { onUnauthorized } = {}) {
    Object.assign(this, { token, onUnauthorized });
  }

  /** The server's clock, which deadlines are set by. */
  now() {
    return Date.now() + this.#skewMs;
  }

  /** A table's view is the one answer that is stamped with the present. */
  async table(id, options = {}) {
    const view = await this.get(path`/v1/tables/${id}`, {}, options);
    this.#skewMs = Date.parse(view.server_time) - Date.now();
    return view;
  }

  get(url, query = {}, options = {}) {
    const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
    const address = given.length ? `${url}?${new URLSearchParams(given)}` : url;
    return this.request("GET", address, options);
  }

  async file(url, options = {}) {
    return (await this.download(url, options)).blob;
  }

  /** `{blob, name}`, where `name` is the one that the server gives the file, or null. */
  download(url, options = {}) {
    return this.request("GET", url, { ...options, file: true });
  }

  post(url, body = {}, options = {}) {
    return this.request("POST", url, { body, key: randomHex(), ...options });
  }

  put(url, body, options = {}) {
    return this.request("PUT", url, { body, ...options });
  }

  delete(url, options = {}) {
    return this.request("DELETE", url, options);
  }

  /** The items of every page of a list. */
  async all(url, query = {}, options = {}) {
    const items = [];
    let cursor = null;
    do {
      const page = await this.get(url, { ...query, cursor }, options);
      items.push(...page.items);
      cursor = page.next;
    } while (cursor);
    return items;
  }

  /** The answer's JSON, or null for a 204. Throws a Problem. */
  async request(method, url, options = {}) {
    const { retryForMs = RETRY_FOR_MS, signal, onRetry, key } = options;
    const giveUp = performance.now() + retryForMs;
    let unknown = false;
    for (let attempt = 0; !signal?.aborted; attempt++) {
      try {
        return await this.#send(method, url, options);
      } catch (problem) {
        if (problem.status === 401) this.onUnauthorized?.(problem);
        // This attempt did nothing, and the wait is too long to hide from the player.
        if (problem.code === "overloaded" && !unknown) throw problem;
        if (problem.status === 0 || problem.status >= 500) unknown = method !== "GET";
        else if (key && DECIDED.has(problem.status)) unknown = false;
        problem.outcomeUnknown = unknown;
        if (problem.status === 0 && signal?.aborted) break;
        const passing = problem.status === 0 || RETRIED.has(problem.status);
        if (!passing || performance.now() >= giveUp) throw problem;
        onRetry?.(problem);
        await pauseBeforeRetry(Math.max(problem.retryAfterMs || 0, backoffMs(attempt)), signal);
      }
    }
    const detail = "The request was cancelled.";
    throw new Problem({ status: 0, code: "cancelled", detail, outcomeUnknown: unknown });
  }

  async #send(method, url, { body, key, file, signal }) {
    const headers = {};
    if (this.token) headers.Authorization = `Bearer ${this.token}`;
    if (key) headers["Idempotency-Key"] = key;
    if (body !== undefined) headers["Content-Type"] = "application/json";
    const request = { method, headers, body: JSON.stringify(body), signal };
    let response, content;
    try {
      // Even when the browser says that it is offline: the server may be on this machine.
      [response, content] = await fetchWhole(url, request);
      if (response.status === 204) return null;
      if (response.ok && file) return { blob: content, name: fileName(response) };
      if (response.ok) return JSON.parse(await content.text());
    } catch {
      throw new Problem(navigator.onLine ? UNREACHABLE : OFFLINE);
    }
    throw await problemOf(response, content);
  }
}

/** Ends early when the request is cancelled, or the browser comes back online. */
function pauseBeforeRetry(ms, signal) {
  return new Promise((resolve) => {
    const timer = setTimeout(end, signal?.aborted ? 0 : ms);
    function end() {
      clearTimeout(timer);
      removeEventListener("online", end);
      signal?.removeEventListener("abort", end);
      resolve();
    }
    addEventListener("online", end);
    signal?.addEventListener("abort", end);
  });
}

const fileName = ({ headers }) =>
  /filename="?([^";]+)/.exec(headers.get("Content-Disposition") ?? "")?.[1] ?? null;

/** The response, and its body as a Blob. */
async function fetchWhole(url, { signal, ...options }) {
  const silent = new AbortController();
  const cancel = () => silent.abort();
  signal?.addEventListener("abort", cancel);
  let timer;
  function heard() {
    clearTimeout(timer);
    timer = setTimeout(() => silent.abort(), SILENCE_MS);
  }
  try {
    heard();
    const response = await fetch(PREFIX + url, { ...options, signal: silent.signal });
    const [reader, chunks] = [response.body?.getReader(), []];
    while (reader) {
      heard();
      const { done, value } = await reader.read();
      if (done) break;
      chunks.push(value);
    }
    return [response, new Blob(chunks, { type: response.headers.get("Content-Type") ?? "" })];
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", cancel);
  }
}

async function problemOf({ status, headers }, content) {
  // A proxy's error page is not JSON.
  const said = await new Response(content).json().catch(() => ({}));
  const problem = new Problem({ code: "failed", detail: `Error ${status}.`, ...said, status });
  problem.retryAfterMs = Number(headers.get("Retry-After")) * 1000;
  return problem;
}
