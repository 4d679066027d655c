// What this browser saw and sent. A record that only agrees with itself proves nothing: the house
// could have written all of it afterwards.

import { shelf } from "./storage.js";

const KEPT_ROUNDS = 500;
const browser = shelf("localStorage");

export class Witness {
  constructor(player, table) {
    this.prefix = `${player} ${table}/`;
  }

  /** `{commitment, decks, cards, seat, seed, unanswered}`, as far as they are known. */
  of(number) {
    return browser.get("rounds")?.[this.prefix + number] ?? {};
  }

  #note(number, facts) {
    const rounds = {
      ...browser.get("rounds"),
      [this.prefix + number]: { ...this.of(number), ...facts },
    };
    browser.set("rounds", Object.fromEntries(Object.entries(rounds).slice(-KEPT_ROUNDS)));
  }

  /** What was seen first stays. */
  saw({ round, last_round, settings }) {
    if (round?.commitment && !this.of(round.number).commitment) {
      this.#note(round.number, { commitment: round.commitment, decks: settings.decks });
    }
    for (const { number, cards } of [round, last_round].filter((each) => each?.cards)) {
      const { commitment, cards: seen = [] } = this.of(number);
      if (commitment && cards.length > seen.length) {
        this.#note(number, { cards: [...seen, ...cards.slice(seen.length)] });
      }
    }
  }

  /** Notes the seed before `send` runs, since a bet can land though its answer never comes. */
  async betting({ round: { number }, you }, seed, send) {
    const waiting = () => this.of(number).unanswered ?? [];
    this.#note(number, { seat: you.seat, unanswered: [...waiting(), seed] });
    try {
      await send();
    } catch (problem) {
      const refused = problem.status >= 400 && problem.status < 500;
      if (refused) this.#note(number, { unanswered: waiting().filter((sent) => sent !== seed) });
      throw problem;
    }
    // A bet replaces those sent before it, whichever answer comes first.
    const place = waiting().indexOf(seed);
    if (place >= 0) this.#note(number, { seed, unanswered: waiting().slice(place + 1) });
  }
}
