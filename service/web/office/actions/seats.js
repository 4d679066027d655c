// Takes a player off a table, or signs them out.

import { path } from "../../shared/api.js";
import { el } from "../../shared/dom.js";
import { money } from "../../shared/money.js";
import { stakeOf } from "../../shared/seats.js";
import { post } from "../client.js";
import { confirm } from "../dialogs.js";
import { caution } from "../parts.js";

/** @import { Action } from "../dialogs.js" */
/** @import { Desk, Player, Table } from "../types.js" */

/**
 * @param {Table} table
 * @param {import("../types.js").Seat} seat
 */
function unseatingEffect(table, { seat, stack }) {
  const stake = stakeOf(table, seat);
  /** @param {number} amount */
  const sum = (amount) => el("b", {}, money(amount, table));
  if (stake && table.round?.phase !== "betting") {
    return [
      caution(
        sum(stake),
        " is in play. The table makes their remaining moves, so they may lose it.",
      ),
      el(
        "p",
        {},
        "When the round ends, their stack of ",
        sum(stack),
        " and any winnings go to their wallet.",
      ),
    ];
  }
  if (!stack && !stake) return el("p", {}, "The seat is freed. No money moves.");
  const bet = stake > 0 && [", with their bet of ", money(stake, table)];
  return el("p", {}, sum(stack + stake), " goes to their wallet", bet, ".");
}

/**
 * @param {Desk} desk
 * @param {string} id The table's.
 * @param {string} player
 * @returns {Promise<Action>}
 */
async function unseatAction(desk, id, player) {
  const url = path`/v1/tables/${id}`;
  /** @param {Table} table */
  const seatAt = (table) => table.seats.find((each) => each.player === player);
  const table = await desk.api.get(url);
  const seat = seatAt(table);
  if (!seat) throw new Error(`${player} has already left ${id}.`);
  return {
    title: `Unseat ${player} from ${id}?`,
    effect: unseatingEffect(table, seat),
    reread: () => unseatAction(desk, id, player),
    verb: "Unseat the player",
    danger: true,
    write: () => post(`${url}/cash-outs`, { player }),
    happened: async () => seatAt(await desk.api.get(url))?.leaving ?? true,
    done: `${player} was unseated from ${id}.`,
  };
}

/**
 * @param {Desk} desk
 * @param {string} id The table's.
 * @param {string} player
 */
export async function askToUnseat(desk, id, player) {
  confirm(desk, await unseatAction(desk, id, player));
}

/**
 * @param {Desk} desk
 * @param {Player} player
 */
export function askToSignOut(desk, { id, tables }) {
  confirm(desk, {
    title: `Sign ${id} out everywhere?`,
    effect: [
      el("p", {}, "All their sessions end within a second. No money moves."),
      tables.length > 0 &&
        caution(
          `They keep their seat at ${tables.join(", ")}, where the table moves for them. `,
          "Unseat them to return their chips.",
        ),
    ],
    verb: "Sign the player out",
    danger: true,
    write: () => ({ method: "DELETE", url: path`/v1/players/${id}/sessions` }),
    done: `${id} was signed out.`,
  });
}
