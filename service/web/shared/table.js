// Draws a table from a view alone, live or replayed. The page must load table.css.

import { el } from "./dom.js";
import { redCarpet } from "./red-carpet.js";
import { redDog } from "./red-dog.js";
import { endedRound, ofSeat } from "./seats.js";

const LAYOUTS = { red_dog: redDog, red_carpet: redCarpet };

/**
 * A new element that fills the width it is given.
 * `drawOwnCard(card)` draws the viewer's hand in another way, such as with buttons.
 * `newcomers` are seats taken since the last round, whose results were someone else's.
 */
export function drawTable(view, { drawOwnCard, newcomers } = {}) {
  const resultOf = (seat) =>
    newcomers?.has(seat) ? null : ofSeat(endedRound(view)?.results, seat);
  return el(
    "section",
    { class: "table", "aria-label": `Table ${view.id}`, "data-phase": view.round?.phase },
    el("div", { class: `felt ${view.game}` }, LAYOUTS[view.game](view, { resultOf, drawOwnCard })),
  );
}
