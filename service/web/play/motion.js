// Chips that move across the felt. They repeat what the table shows, so reduced motion drops them.

import { chipColour } from "../shared/chips.js";
import { el } from "../shared/dom.js";
import { ofSeat, stakeOf, toneOf } from "../shared/seats.js";

/** @import {Room} from "./types.js" */

const LEG_MS = 380;
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

/**
 * Sends a chip through the middle of each of these places in turn.
 * @param {string} colour
 * @param {(DOMRect | undefined)[]} places
 * @param {number} [delay]
 */
export function fly(colour, places, delay = 0) {
  const known = places.filter((place) => place !== undefined);
  if (reducedMotion.matches || document.hidden || known.length < places.length) return;
  const chip = el("span", { class: `chip flying ${colour}` });
  const frames = known.map(({ x, y, width, height }) => ({
    translate: `${x + width / 2}px ${y + height / 2}px`,
    opacity: 1,
    easing: "ease-in-out",
  }));
  document.body.append(chip);
  const flight = chip.animate(frames, { duration: LEG_MS * (known.length - 1), delay });
  flight.onfinish = () => chip.remove();
}

/** @param {string} selector */
const placeOf = (selector) =>
  document.querySelector(`.play .felt ${selector}`)?.getBoundingClientRect();

/**
 * Moves each stake to its spot or the pot, and at the end to the house or back to its seat.
 * @param {Room} room
 */
export function moveChips(room) {
  let before = room.view;
  room.watch((view) => {
    if (view === before) return;
    const ended = view.last_round?.number !== before.last_round?.number && view.last_round;
    for (const { seat } of view.seats) {
      const plate = placeOf(`[data-seat="${seat}"] .plate`);
      const house = placeOf(".odds");
      const spot = placeOf(`[data-seat="${seat}"] .spot`) ?? placeOf(".fact");
      const added = stakeOf(view, seat) - stakeOf(before, seat);
      if (added > 0) fly(chipColour(added, view), [plate, spot]);
      const result = ended && ofSeat(ended.results, seat);
      if (!result) continue;
      const colour = chipColour(result.staked, view);
      const tone = toneOf(result);
      const back = [spot, plate];
      const route = { win: [house, ...back], loss: [spot, house], push: back, void: back }[tone];
      for (const delay of tone === "win" ? [350, 440, 530] : [350]) fly(colour, route, delay);
    }
    before = view;
  });
}
