// A launch: the address from POST /v1/launches, which opens one table and nothing else.

import { el } from "../shared/dom.js";
import { t } from "../shared/i18n.js";

/** @import {Launch} from "./types.js" */

/**
 * The launch that this page shows, if any. Its token moves from the address to `history.state`,
 * which outlasts a reload even where a frame is denied storage, and which no other frame shares.
 * @returns {Launch | null}
 */
export function readLaunch() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  if (!fragment.has("launched")) return null;
  if (!fragment.has("token") && history.state?.launch) return history.state.launch;
  return keep({
    token: fragment.get("token")?.replace(/[^!-~]/g, "") || null,
    table: fragment.get("table"),
    locale: knownLocale(fragment.get("locale")),
    language: knownLocale(fragment.get("language")),
    realityCheckMs: wholeNumber(fragment.get("reality_check_ms")),
    returnUrl: webAddress(fragment.get("return_url")),
    cashierUrl: webAddress(fragment.get("cashier_url")),
  });
}

/**
 * Changes what a reload finds.
 * @param {Partial<Launch>} changes
 */
export const amendLaunch = (changes) => keep({ ...history.state.launch, ...changes });

/** @param {Launch} launch */
function keep(launch) {
  history.replaceState({ launch }, "", "#launched=1");
  return launch;
}

/**
 * The URL, if it is http or https. The server checks it too, but anyone can write a fragment.
 * @param {string | null} text
 */
function webAddress(text) {
  try {
    const url = new URL(text ?? "");
    return ["http:", "https:"].includes(url.protocol) ? url.href : null;
  } catch {
    return null;
  }
}

/** @param {string | null} text */
const wholeNumber = (text) => (/^\d+$/.test(text ?? "") ? Number(text) : null);

/** @param {string | null} tag */
export function knownLocale(tag) {
  try {
    return Intl.NumberFormat.supportedLocalesOf(tag ?? [])[0] ?? null;
  } catch {
    return null;
  }
}

/**
 * A link to the operator's site. It replaces the whole page, not just the frame.
 * @param {string | null | undefined} href
 * @param {string} label
 */
export const operatorLink = (href, label) =>
  href ? el("a", { class: "operator-link", href, target: "_top" }, label) : null;

/**
 * What a launched page shows in place of its table. It never leads to Redfelt's own lobby.
 * @param {Launch} launch
 * @param {string} title
 * @param {string} explanation
 * @param {Element} [action]
 */
export const launchNotice = (launch, title, explanation, action) =>
  el(
    "section",
    { class: "page launch-notice" },
    el("h1", { tabindex: -1 }, title),
    el("p", { role: "alert" }, explanation),
    el("div", { class: "choices" }, action, operatorLink(launch.returnUrl, t("launch.back"))),
  );
