// Tells the parent page when the player's part in a round starts and ends.

import { tellParent } from "./host.js";
import { ownBet } from "./own.js";

/** @import {Room, View} from "./types.js" */

/**
 * Sends `round_started` and `round_ended`. It compares views, as a reconnection can skip events.
 * @param {Room} room
 */
export function reportRounds(room) {
  let before = room.view;
  /** @type {number | null} The round that the parent was told has started. */
  let open = null;

  /** @param {number} round */
  function start(round) {
    open = round;
    tellParent("round_started", { table: before.id, round });
  }

  /** @param {{outcome: string, staked: number | null, returned: number | null}} result */
  function end({ outcome, staked, returned }) {
    const { id: table, currency, decimals } = before;
    const amounts = { staked, returned, currency, decimals };
    tellParent("round_ended", { table, round: open, outcome, ...amounts });
    open = null;
  }

  /** @param {View} view */
  function reportEnding({ round, last_round: last, you }) {
    const seat = before.you?.seat;
    const isNew = last && last.number !== before.last_round?.number;
    const result = isNew ? last.results.find((each) => each.seat === seat) : undefined;
    const isOpenRoundShown = open === round?.number || open === last?.number;
    if (open !== null && !isOpenRoundShown) {
      end({ outcome: "unknown", staked: null, returned: null });
    }
    if (!last || !result) return;
    // One bet can start a round and end it, so that no view ever shows the stake.
    if (open === null && you?.seat === seat) start(last.number);
    if (open === last.number) end(result);
  }

  room.watch((view) => {
    reportEnding(view);
    const staked = view.round && ownBet(view) ? view.round.number : null;
    if (open !== null && open !== staked) end({ outcome: "withdrawn", staked: 0, returned: 0 });
    if (open === null && staked !== null) start(staked);
    before = view;
  });
}
