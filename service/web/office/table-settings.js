// A table's settings in the office's own labels and units: to show, to type in, and in errors.

import { el } from "../shared/dom.js";
import { field, input, select } from "./forms.js";
import { GROUPS, PAY_TABLE, SETTINGS } from "./setting-list.js";

/** @import { Setting } from "./setting-list.js" */
/** @import { BadValue, Problem, Settings, Unit, Values } from "./types.js" */

/**
 * The values by name, with the pay table's among them. The API leaves out a `min_round_ms` of 0.
 * @param {Settings} settings
 * @returns {Record<string, unknown>}
 */
const flat = ({ pay_table, ...rest }) => ({ min_round_ms: 0, ...rest, ...Object(pay_table) });

/**
 * Each group's title, with those of its settings that this game has.
 * @param {Record<string, unknown>} values
 */
const groupsOf = (values) =>
  Object.entries(GROUPS)
    .map(([title, all]) => ({ title, members: all.filter(({ name }) => name in values) }))
    .filter(({ members }) => members.length > 0);

/**
 * Each group's title, with its labels and values.
 * @param {Settings} settings
 * @param {Unit} unit
 */
export function describeSettings(settings, unit) {
  const values = flat(settings);
  return groupsOf(values).map(({ title, members }) => ({
    title,
    pairs: members.map(({ name, label, measure }) => [label, measure.shown(values[name], unit)]),
  }));
}

/**
 * The label of each setting that differs, with both its values.
 * @param {Settings} before
 * @param {Settings} after It may hold only some settings.
 * @param {Unit} unit
 */
export function describeChanges(before, after, unit) {
  const was = flat(before);
  const is = flat(after);
  return SETTINGS.filter(({ name }) => name in is && was[name] !== is[name]).map(
    ({ name, label, measure }) => [
      label,
      [`${measure.shown(was[name], unit)} → `, el("b", {}, measure.shown(is[name], unit))],
    ],
  );
}

/**
 * @param {Settings} settings What the fields start with.
 * @param {Unit} unit
 * @param {Values} [typed] What they held before, if they are drawn again.
 */
export function settingFields(settings, unit, typed = {}) {
  const values = flat(settings);
  /** @param {Setting} each */
  function draw({ name, label, measure, hint }) {
    const value = typed[name] ?? measure.typed(values[name], unit);
    const control = measure.options
      ? select(name, measure.options, value)
      : input(name, { value, inputmode: "decimal", required: true });
    return field(label + (measure.suffix?.(unit) ?? ""), control, hint);
  }
  return groupsOf(values).map(({ title, members }) =>
    el(
      "fieldset",
      { class: "pairs", name: members[0] === PAY_TABLE[0] && "pay_table" },
      el("legend", {}, title),
      members.map(draw),
    ),
  );
}

/**
 * The settings in a form, as the API takes them.
 * @param {Values} typed
 * @param {Unit} unit
 * @returns {Settings}
 */
export function readSettings(typed, unit) {
  /** @param {Setting[]} settings */
  const read = (settings) =>
    Object.fromEntries(
      settings
        .filter(({ name }) => name in typed)
        .map(({ name, measure }) => [name, measure.read(typed[name] ?? "", unit, name)]),
    );
  const plainOnes = read(SETTINGS.filter((each) => !PAY_TABLE.includes(each)));
  const payTable = "spread_1" in typed ? { pay_table: read(PAY_TABLE) } : {};
  return /** @type {Settings} */ ({ ...plainOnes, ...payTable });
}

/** @param {string} pointer */
const settingAt = (pointer) => SETTINGS.find(({ name }) => pointer.endsWith(`/${name}`));

/**
 * @param {BadValue} error
 * @param {Unit} unit
 */
function reworded({ pointer, detail, min, max, other }, unit) {
  const measure = settingAt(pointer)?.measure;
  if (!measure) return detail;
  const [least, most] = [min, max].map((bound) => bound != null && measure.shown(bound, unit));
  const clashing = other && settingAt(other);
  if (clashing && most) {
    return `Must not be above “${clashing.label}”, which is ${clashing.measure.shown(max, unit)}.`;
  }
  if (least && most) return `Must be from ${least} to ${most}.`;
  if (least || most) return least ? `Must be at least ${least}.` : `Must be at most ${most}.`;
  return detail;
}

/**
 * Puts the API's complaints about settings into the form's labels and units.
 * @param {Problem} problem
 * @param {Unit} unit
 */
export function explainSettings(problem, unit) {
  problem.errors = problem.errors?.map((error) => ({ ...error, detail: reworded(error, unit) }));
  return problem;
}

/**
 * Only what was changed, so that a colleague's change to another setting stands.
 * @param {Settings} before
 * @param {Settings} after
 */
export function changedSettings(before, after) {
  /** @type {Settings} */
  const was = { min_round_ms: 0, ...before };
  return Object.fromEntries(
    Object.entries(after).filter(
      ([name, value]) => JSON.stringify(value) !== JSON.stringify(was[name]),
    ),
  );
}
