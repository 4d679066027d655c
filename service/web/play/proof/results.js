// The lines of a check, and comparing what they are about.

/** @import { Check } from "./types.js" */

/**
 * @param {Check["status"]} status
 * @returns {(code: string, values?: Check["values"]) => Check}
 */
const withStatus =
  (status) =>
  (code, values = {}) => ({ code, status, values });

export const passed = withStatus("passed");
export const failed = withStatus("failed");
export const skipped = withStatus("skipped");

/** Stops the replay of a round that breaks the rules. Its message is the check's code. */
export class Fault extends Error {}

/**
 * @param {unknown} holds
 * @param {"cards_wrong" | "play_wrong"} code
 * @returns {asserts holds}
 */
export function ensure(holds, code) {
  if (!holds) throw new Fault(code);
}

/**
 * Whether `whole` has all that `part` has. Its objects may have more fields, as the API may add some.
 * @param {any} whole
 * @param {any} part
 * @returns {boolean}
 */
export function contains(whole, part) {
  if (typeof part !== "object" || part === null) return whole === part;
  if (typeof whole !== "object" || whole === null) return false;
  if (Array.isArray(part) && whole.length !== part.length) return false;
  return Object.entries(part).every(([name, value]) => contains(whole[name], value));
}
