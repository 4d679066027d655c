// A link cannot carry a credential, so a file is fetched first and then handed to the browser.

import { el } from "./dom.js";

export async function download(api, url, name) {
  const href = URL.createObjectURL(await api.file(url));
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
