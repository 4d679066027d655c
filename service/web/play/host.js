// Messages to and from the page that frames this one. See docs/reference/embedding.md.

const isFramed = window.parent !== window;

/** The parent's origin. Where the browser does not tell it, every origin that it may be. */
function parentOrigins() {
  const meta = document.querySelector('meta[name="frame-origins"]');
  const listed = meta?.getAttribute("content")?.split(" ").filter(Boolean) ?? [];
  const known = listed.filter((origin) => origin === location.ancestorOrigins?.[0]);
  return known.length ? known : listed;
}

const origins = isFramed ? parentOrigins() : [];

/**
 * The browser delivers it only if the parent is at the origin that is named.
 * @param {string} type
 * @param {object} [data]
 */
export function tellParent(type, data) {
  for (const origin of origins) {
    window.parent.postMessage({ type: `redfelt.${type}`, ...data }, origin);
  }
}

/**
 * @param {string} type
 * @param {() => void} listener
 * @param {AbortSignal} signal
 */
export function onParentMessage(type, listener, signal) {
  /** @param {MessageEvent} message */
  function hear({ source, origin, data }) {
    const isFromParent = source === window.parent && origins.includes(origin);
    if (isFromParent && data?.type === `redfelt.${type}`) listener();
  }
  addEventListener("message", hear, { signal });
}

/** A frame must not take the keyboard from someone who is typing in the page around it. */
export const mayTakeFocus = () => !isFramed || document.hasFocus();
