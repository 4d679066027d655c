// Builds elements. A string always becomes a text node, so nobody's words can become markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return show(element, children);
}

/** `el("button", {class: "primary", onclick: f}, "Bet")`. False and null are left out. */
export const el = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replaces an element's children, by the same rules. */
export function show(element, ...children) {
  const present = children.flat(Infinity).filter((child) => child != null && child !== false);
  element.replaceChildren(...present);
  return element;
}

export const classes = (...names) => names.filter(Boolean).join(" ");

/** `three_of_a_kind` as "Three of a kind". */
export const words = (name) => name[0].toUpperCase() + name.slice(1).replace(/[_.]/g, " ");
