// What both games show of a seat.

import { classes, el } from "./dom.js";
import { t } from "./i18n.js";
import { figure, signed } from "./money.js";

export const ofSeat = (list, number) => list?.find((entry) => entry.seat === number);

/** What a seat has staked in the open round: its bet and any raise. */
export function stakeOf({ round }, seat) {
  const bet = ofSeat(round?.bets, seat);
  return bet ? bet.amount + (bet.raised ?? 0) : 0;
}

export const nameOf = (view, seat) => ofSeat(view.seats, seat)?.name ?? t("seat.number", { seat });

/** The commit that ends a round opens the next, so its result stays up while betting goes on. */
export const endedRound = (view) =>
  !view.round || view.round.phase === "betting" ? view.last_round : null;

export const tag = (text, kind) => el("span", { class: classes("tag", kind) }, text);

/** "win" only where more came back than was staked, whatever the outcome is called. */
export function toneOf({ outcome, staked, returned }) {
  if (returned !== staked) return returned > staked ? "win" : "loss";
  return outcome === "void" ? "void" : "push";
}

export function resultTag(result, unit) {
  const [tone, net] = [toneOf(result), result.returned - result.staked];
  return tag(net ? signed(net, unit) : t(`tag.${tone}`), tone);
}

export function plate(seat, view, ...children) {
  return el(
    "div",
    { class: "plate" },
    seat.seat === view.you?.seat && el("span", { class: "unseen" }, t("seat.yours")),
    el("bdi", { class: "name", title: seat.name }, seat.name),
    view.wallet !== "operator" &&
      el(
        "span",
        { class: "stack" },
        el("span", { class: "unseen" }, `${t("meter.chips")} `),
        figure(seat.stack, view),
      ),
    children,
  );
}

export function seatBox(seat, view, active, ...children) {
  const kinds = classes("seat", seat.seat === view.you?.seat && "you", active && "active");
  return el("li", { class: kinds, "data-seat": seat.seat }, children);
}

/** The seats other than the viewer's, clockwise from it. */
export function otherSeats({ seats, you }) {
  const own = you?.seat ?? 0;
  return [...seats.filter(({ seat }) => seat > own), ...seats.filter(({ seat }) => seat < own)];
}
