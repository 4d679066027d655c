// "Check this round": redoes the shuffle, and holds the house to what this browser saw and sent.

import { commitmentOf, draws, pack } from "./shuffle.js";

const skipped = (text) => ({ status: "skipped", text });
const judged = (ok, good, bad) => ({ status: ok ? "passed" : "failed", text: ok ? good : bad });
const startsWith = (cards, first) => first.every((card, index) => card === cards[index]);

async function redDog(record, events, seen, drawsOf) {
  const shoe = pack("23456789TJQKA", seen.decks ?? record.settings.decks);
  const top = await drawsOf(1).shuffle(shoe, 3);
  const dealt = events
    .filter(({ type }) => type === "cards.dealt")
    .flatMap(({ data }) => data.cards);
  const complete =
    record.cards.length >= (seen.cards ?? []).length && dealt.length === record.cards.length;
  return (
    complete && [record.cards, dealt, seen.cards ?? []].every((cards) => startsWith(top, cards))
  );
}

/** Follows every card from the top of the deck to a seat, or back under the deck. */
async function redCarpet(record, events, seen, drawsOf) {
  const hands = new Map();
  let deck = [];
  let held = {};
  for (const { type, data } of events) {
    if (type === "hand.started") {
      if (!hands.size && !(await rightDealer(record, data, drawsOf))) return false;
      deck = await drawsOf(hands.size + 1).shuffle(pack("789TJQKA"));
      hands.set(hands.size + 1, (held = {}));
    } else if (["cards.received", "lot.shown", "lot.sold", "lot.unsold"].includes(type)) {
      if (!startsWith(deck, data.cards ?? [])) return false;
      if (type === "lot.shown") continue;
      const taken = deck.splice(0, data.count ?? data.cards.length);
      (type === "lot.unsold" ? deck : (held[data.seat] ??= [])).push(...taken);
    }
  }
  return record.hands.every(({ number, shown }) =>
    shown.every(({ seat, cards }) =>
      cards.every((card) => hands.get(number)?.[seat]?.includes(card)),
    ),
  );
}

async function rightDealer({ settings }, { seats, dealer }, drawsOf) {
  if (seats.includes(settings.first_dealer)) return dealer === settings.first_dealer;
  return dealer === seats[await drawsOf(0).below(seats.length)];
}

const DEALS = { red_dog: redDog, red_carpet: redCarpet };

function sameCommitment(record, seen) {
  if (!seen.commitment) {
    return skipped(
      "This browser did not see the round open, so the commitment is the casino's word.",
    );
  }
  return judged(
    seen.commitment === record.commitment,
    "The commitment is the one that this browser saw during the round.",
    "The commitment is not the one that this browser saw during the round.",
  );
}

function ownSeed(record, events, { seat, seed, unanswered = [] }) {
  if ([seed, ...unanswered].some((sent) => record.client_seeds.includes(sent))) {
    return judged(true, "The seed that this browser sent with your bet went into the shuffle.");
  }
  if (!seed) return skipped("This browser sent no seed that is known to have arrived.");
  const own = events.filter(({ data }) => data.seat === seat);
  const placed = own.findIndex(({ data }) => data.client_seed === seed);
  if (placed >= 0 && own.slice(placed).some(({ type }) => type === "bet.withdrawn")) {
    return skipped("The casino says that your bet was taken back, and its seed with it.");
  }
  return judged(
    false,
    null,
    "Your seed is missing from the shuffle. Did you bet again from another device?",
  );
}

/** A list of `{status: "passed" | "failed" | "skipped", text}`. */
export async function checkRound(id, record, events, seen) {
  if (!crypto.subtle) return [skipped("Browsers offer the cryptography for this only over HTTPS.")];
  if (!record.commitment && !seen.commitment) return [skipped("A croupier dealt real cards.")];
  if (!record.server_seed && record.void)
    return [skipped("It was voided, and its seed was kept back.")];
  const revealed = /^[0-9a-f]{64}$/.test(record.server_seed);
  const checks = [
    sameCommitment(record, seen),
    judged(
      revealed && (await commitmentOf(record.server_seed)) === record.commitment,
      "The casino's seed matches the commitment.",
      "The casino's seed does not match the commitment.",
    ),
  ];
  if (!revealed) return checks;
  if (record.void && !seen.cards && !events.some(({ type }) => type === "betting.closed")) {
    return [...checks, skipped("It was voided before any card was dealt.")];
  }
  const drawsOf = (hand) => draws(record.server_seed, id, hand, record.client_seeds);
  const cards = judged(
    await DEALS[record.game](record, events, seen, drawsOf),
    "Shuffling again from the seeds gives the cards that were dealt.",
    "Shuffling again from the seeds gives other cards.",
  );
  return [...checks, ownSeed(record, events, seen), cards];
}
