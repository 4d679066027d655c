// A link cannot carry a credential, so a file is fetched first and then handed to the browser.

import { el } from "./dom.js";

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const download = async (api, url, name) => save(await api.file(url), name);
