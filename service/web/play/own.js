// The player's own part of a view.

import { stakeOf } from "../shared/seats.js";

/** @import {View} from "./types.js" */

/** @param {View} view */
export const ownBet = ({ round, you }) => round?.bets.find(({ seat }) => seat === you?.seat);

/**
 * The bet and any raise.
 * @param {View} view
 */
export const ownStake = (view) => stakeOf(view, view.you?.seat);

/**
 * Whether the player has a stake that they cannot take back.
 * @param {View} view
 */
export const isPlaying = (view) => Boolean(ownBet(view)) && view.round?.phase !== "betting";

/**
 * Whether a clock is running on a choice of theirs.
 * @param {View} view
 */
export const mustDecide = (view) => ["stand", "pass", "select"].some((type) => offerOf(view, type));

/**
 * @param {View} view
 * @param {string} type
 */
export const offerOf = (view, type) => view.you?.actions.find((offer) => offer.type === type);

/**
 * The least that can be staked at a table.
 * @param {{settings: any}} table
 * @returns {number}
 */
export const leastStake = ({ settings }) => settings.stake ?? settings.min_bet;

/**
 * Whether the player must sit down or buy chips before they can play.
 * @param {View} view
 */
export const needsAdmission = (view) =>
  !view.you || (view.wallet !== "operator" && !ownBet(view) && view.you.stack < leastStake(view));
