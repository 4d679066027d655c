// One line that says what the table is waiting for, after the player's last result.

import { cardName } from "../shared/cards.js";
import { el } from "../shared/dom.js";
import { isolated, listed, t } from "../shared/i18n.js";
import { money } from "../shared/money.js";
import { endedRound, nameOf, toneOf } from "../shared/seats.js";
import { mustDecide, needsAdmission, offerOf, ownBet } from "./own.js";
import { refusal } from "./refusals.js";

/** What a result means to the one who had it. */
export function verdict(result, unit) {
  const { staked, returned } = result;
  const amount = money(Math.abs(returned - staked) || returned, unit);
  return t(`result.${toneOf(result)}`, { amount });
}

/** The rake, for the winner who paid it. */
const rakeNote = ({ rake, returned }, unit) =>
  rake > 0 && returned > 0 && t("result.rake", { amount: money(rake, unit) });

/** Whether the felt still shows the round that the player's result is from. */
export const isResultOnFelt = ({ result, view }) =>
  Boolean(result) && endedRound(view)?.number === result.number;

/** Why the seat went, and where its chips did. One from an earlier session is old news. */
function departure({ view, figures }) {
  const [left, session] = [figures.departure.value, figures.session.value];
  if (!left || left.pending || !(left.time >= session?.started_at)) return [];
  const chips = left.amount > 0 && t("left.chips", { amount: money(left.amount, view) });
  return [t(`left.${left.reason}`), chips];
}

function unseated(room) {
  const { view } = room;
  const [gone, problem] = [departure(room), room.figures.admission.value?.refusal];
  const isSaid = gone.length && problem?.code === "table_closed" && view.status === "closed";
  if (problem && !isSaid) return [...gone, refusal(problem, view)];
  return gone.length ? gone : [t("prompt.watching")];
}

function betting({ view, stake, figures }) {
  if (stake.amount) return t("prompt.confirm");
  if (offerOf(view, "withdraw")) {
    return t(view.round.waiting_until ? "prompt.opponent" : "prompt.placed");
  }
  if (offerOf(view, "bet")) return t("prompt.bet");
  if (!needsAdmission(view)) return t("prompt.next_round");
  const problem = figures.admission.value?.refusal;
  return problem ? refusal(problem, view) : t("prompt.buy");
}

function selecting({ chosen, choiceScore }, { count }) {
  if (chosen.size < count || !choiceScore) return t("prompt.select", { chosen: chosen.size });
  const combination = t(`combination.${choiceScore.combination}`);
  return t("prompt.selected", { combination, count: choiceScore.points });
}

function seated(room) {
  const { view } = room;
  const { you, round } = view;
  if (room.showdown) return mustDecide(view) && t("prompt.your_turn");
  if (!round) return `${t(`table.${view.status}`)}.`;
  if (round.phase === "turning") return t("prompt.turning");
  if (you.leaving) {
    const reason = room.figures.departure.value?.reason ?? "own";
    return [reason !== "own" && t(`left.${reason}`), t("prompt.leaving")];
  }
  if (round.phase === "betting") return betting(room);
  const select = offerOf(view, "select");
  if (offerOf(view, "resume")) return t("prompt.away");
  if (offerOf(view, "stand")) return t("prompt.raise", { spread: round.spread });
  if (offerOf(view, "bid"))
    return t("prompt.bid", { cards: listed(round.lot.cards.map(cardName)) });
  if (select) return selecting(room, select);
  if (!ownBet(view)) return t("prompt.next_round");
  if (round.turn) return t("prompt.waiting_for", { name: isolated(nameOf(view, round.turn)) });
  return round.phase === "dealing" ? `${t("prompt.croupier")}.` : t("prompt.others");
}

export function prompt(room) {
  const { view, result, showdown } = room;
  const next = [view.you || showdown ? seated(room) : unseated(room)].flat();
  const text = next.filter(Boolean).join(" ");
  if (!result) return text || t("prompt.showdown");
  const said = [verdict(result, view), rakeNote(result, view)].filter(Boolean).join(" ");
  if (!isResultOnFelt(room))
    return `${t("result.earlier", { round: result.number, said })} ${text}`;
  // The felt shows it larger, but only this line is read out.
  return [el("span", { class: !showdown && "unseen" }, `${said} `), text];
}
