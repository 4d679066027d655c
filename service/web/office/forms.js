// Forms, buttons and dialogs. Whatever fails shows its problem beside the control that was used.

import { el, show } from "../shared/dom.js";
import { download } from "../shared/download.js";
import { parseAmount, plain } from "../shared/money.js";
import { problemNote, row } from "./parts.js";
import { zone, zoneNames } from "./zones.js";

export const field = (label, control, hint) =>
  el("label", { class: "field" }, el("span", {}, label), control, hint && el("small", {}, hint));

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

export const zoneSelect = (name, attributes) =>
  select(
    name,
    zoneNames().map((each) => [each, each]),
    zone(),
    attributes,
  );

export const button = (text, onclick, attributes) =>
  el("button", { type: "button", onclick, ...attributes }, text);

export function amountOf(label, text, unit) {
  const amount = parseAmount(text, unit);
  if (amount) return amount;
  const example = plain(25 * 10 ** unit.decimals, unit);
  throw new Error(`${label}: Must be above zero and written like ${example}, with no grouping.`);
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

/** `onSubmit` gets the trimmed values by name. What was typed stays if it fails. */
export function form(fields, action, onSubmit, { kind, beside, danger } = {}) {
  const problems = el("div", { class: "problems" });
  const submit = el("button", { class: danger ? "danger" : "primary" }, action);
  const element = el("form", { class: kind }, fields, row(submit, beside), problems);
  const values = () =>
    Object.fromEntries([...new FormData(element)].map(([name, value]) => [name, value.trim()]));
  element.addEventListener(
    "submit",
    guarded(submit, problems, () => onSubmit(values())),
  );
  return element;
}

export function workButton(text, problems, work) {
  const control = button(text);
  control.addEventListener("click", guarded(control, problems, work));
  return control;
}

/** A form in a modal dialog, which closes when it succeeds or the view is left. */
export function ask(signal, title, fields, action, onSubmit, { danger } = {}) {
  const close = () => dialog.close();
  const submit = async (values) => {
    await onSubmit(values);
    close();
  };
  const dialog = el(
    "dialog",
    { "aria-label": title, onclose: () => dialog.remove() },
    el("h2", {}, title),
    form(fields, action, submit, { danger, beside: button("Cancel", close) }),
  );
  signal.addEventListener("abort", close);
  document.body.append(dialog);
  dialog.showModal();
}

export const downloadButton = (text, problems, api, url, name) =>
  workButton(text, problems, () => download(api, url, name));
