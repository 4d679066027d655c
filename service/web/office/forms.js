// Forms and buttons. Whatever fails shows its problem beside the control that was used.

import { el, show } from "../shared/dom.js";
import { download } from "../shared/download.js";
import { parseAmount, plain } from "../shared/money.js";
import { keepDraft } from "./drafts.js";
import { clearFieldErrors, FieldError, showFieldErrors } from "./field-errors.js";
import { problemNote, row } from "./parts.js";
import { zone, zoneNames } from "./zones.js";

let fieldCount = 0;

export function field(label, control, hint) {
  const id = (control.id = `field-${++fieldCount}`);
  if (hint) control.setAttribute("aria-describedby", `${id}-hint`);
  return el(
    "div",
    { class: "field" },
    el("label", { for: id }, label),
    control,
    hint && el("small", { id: `${id}-hint` }, hint),
  );
}

export const input = (name, attributes) =>
  el("input", {
    name,
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    ...attributes,
  });

export const textarea = (name) => el("textarea", { name, rows: 3, required: true, dir: "auto" });

/** `options` are `[value, text]`. */
export function select(name, options, chosen, attributes) {
  const option = ([value, text]) =>
    el("option", { value, selected: String(value) === String(chosen) }, text);
  return el("select", { name, ...attributes }, options.map(option));
}

export const currencySelect = (desk, chosen, attributes) =>
  select(
    "currency",
    [...desk.decimals.keys()].map((code) => [code, code]),
    chosen,
    attributes,
  );

export const zoneSelect = (name, attributes) =>
  select(
    name,
    zoneNames().map((each) => [each, each]),
    zone(),
    attributes,
  );

export const button = (text, onclick, attributes) =>
  el("button", { type: "button", onclick, ...attributes }, text);

export const amountInput = (name, attributes) =>
  input(name, { inputmode: "decimal", ...attributes });

export const dayInput = (name, value) => input(name, { type: "date", value, max: "9999-12-30" });

/** Refuses the field `last` if its day is before the first. Either may be empty. */
export function requireDaysInOrder(first, last) {
  if (first && last && last < first) throw new FieldError("last", "It is before the first day.");
}

/** The minor units in the field `name`. Zero is refused, unless `least` is 0. */
export function amountOf(name, text, unit, least = 1) {
  const amount = parseAmount(text ?? "", unit);
  if (amount !== null && amount >= least) return amount;
  const example = plain(25 * 10 ** unit.decimals, unit);
  const range = least ? "above zero and " : "";
  throw new FieldError(name, `Must be ${range}written like ${example}, with no grouping.`);
}

/** Runs one `work` at a time, so that a double click does nothing twice. */
function guarded(control, problems, work) {
  return async (event) => {
    event.preventDefault();
    if (control.ariaBusy === "true") return;
    control.ariaBusy = "true";
    show(problems);
    try {
      await work();
    } catch (problem) {
      show(problems, problemNote(problem));
    } finally {
      control.ariaBusy = "false";
    }
  };
}

/**
 * `onSubmit` gets the trimmed values by name. What was typed stays if it fails, and outlasts a
 * redraw until it gives anything but false. The options are `kind`, `beside`, `danger` and `draft`.
 */
export function form(fields, action, onSubmit, options) {
  const { kind, beside, danger, draft = true } = options ?? {};
  const problems = el("div", { class: "problems" });
  const submit = el("button", { class: danger ? "danger" : "primary" }, action);
  const element = el("form", { class: kind }, fields, problems, row(submit, beside));
  const discardDraft = draft && keepDraft(element, action);
  const values = () =>
    Object.fromEntries([...new FormData(element)].map(([name, value]) => [name, value.trim()]));
  async function send() {
    clearFieldErrors(element);
    try {
      const outcome = await onSubmit(values());
      if (discardDraft && outcome !== false) discardDraft();
    } catch (problem) {
      if (!showFieldErrors(element, problem)) throw problem;
    }
  }
  element.addEventListener("submit", guarded(submit, problems, send));
  return element;
}

export function workButton(text, problems, work, attributes) {
  const control = button(text, () => {}, attributes);
  control.addEventListener("click", guarded(control, problems, work));
  return control;
}

export const downloadButton = (text, problems, api, url, name) =>
  workButton(text, problems, () => download(api, url, name));
