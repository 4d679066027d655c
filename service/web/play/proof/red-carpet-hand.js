// One hand of Red Carpet by docs/rules/red-carpet.md. It follows each card from the top of the
// deck to a seat or back under the deck, and each auction from its first bid to its sale.

import { contains, ensure } from "./results.js";
import { score } from "./scoring.js";

/** @import { PlayEvent } from "./types.js" */

/** @typedef {{seat: number, points: number, cards: string[], selected?: PlayEvent}} Player */

const FULL_HAND = 8;

export class Hand {
  /**
   * @param {Record<string, any>} settings
   * @param {number[]} seats clockwise from the dealer
   * @param {string[]} deck
   * @param {(...types: string[]) => PlayEvent} next gives the next event, which must be of those
   */
  constructor(settings, seats, deck, next) {
    this.settings = settings;
    /** @type {Player[]} */
    this.players = seats.map((seat) => ({ seat, points: settings.bidding_points, cards: [] }));
    this.deck = deck;
    this.next = next;
  }

  /** Returns the showdown, in seat order. */
  play() {
    this.#give(this.players);
    let unsold = 0;
    while (this.#buyers().length && 2 * unsold < this.deck.length) {
      unsold = this.#lot() ? 0 : unsold + 1;
    }
    while (this.#short().length) this.#give(this.#short());
    return this.#showdown();
  }

  #short() {
    return this.players.filter(({ cards }) => cards.length < FULL_HAND);
  }

  #buyers() {
    return this.#short().filter(({ points }) => points > 0);
  }

  /** @param {Player[]} players */
  #give(players) {
    for (const player of players) {
      const { seat, cards } = this.next("cards.received");
      const top = this.deck.splice(0, 2);
      ensure(seat === player.seat, "play_wrong");
      ensure(!cards || contains(cards, top), "cards_wrong"); // only one's own are shown
      player.cards.push(...top);
    }
  }

  /** Returns whether the lot was sold. */
  #lot() {
    const cards = this.deck.splice(0, 2);
    ensure(contains(this.next("lot.shown").cards, cards), "cards_wrong");
    const { buyer, price } = this.#auction();
    const ending = this.next(buyer ? "lot.sold" : "lot.unsold");
    ensure(contains(ending.cards, cards), "cards_wrong");
    if (!buyer) {
      this.deck.push(...cards);
      return false;
    }
    ensure(ending.seat === buyer.seat && ending.points === price, "play_wrong");
    buyer.cards.push(...cards);
    buyer.points -= price;
    return true;
  }

  #auction() {
    const waiting = this.#buyers();
    if (this.settings.bidding === "dealer_last") waiting.reverse();
    /** @type {Player | undefined} */
    let buyer;
    let price = 0;
    while (waiting.length) {
      const { type, seat, points, by } = this.next("bid.placed", "bid.passed");
      // A seat that cannot outbid, or is away, is passed without waiting for its turn.
      const byRule = type === "bid.passed" && by === "rule";
      const place = byRule ? waiting.findIndex((each) => each.seat === seat) : 0;
      const [player] = waiting.splice(place, 1);
      ensure(player && player.seat === seat, "play_wrong");
      if (type === "bid.passed") continue;
      const least = price ? price + 1 : Math.min(this.settings.opening_bid, player.points);
      ensure(points >= least && points <= player.points, "play_wrong");
      if (buyer) waiting.push(buyer);
      [buyer, price] = [player, points];
    }
    return { buyer, price };
  }

  #showdown() {
    while (this.players.some(({ selected }) => !selected)) {
      const event = this.next("cards.selected");
      const player = this.players.find(({ seat }) => seat === event.seat);
      ensure(player && !player.selected, "play_wrong");
      player.selected = event;
    }
    /** @type {{seat: number, cards: string[], combination: string, points: number}[]} */
    const shown = this.next("hand.shown").shown;
    const bySeat = [...this.players].sort((one, other) => one.seat - other.seat);
    ensure(shown.length === bySeat.length, "play_wrong");
    const anyRed = this.settings.red_carpet === "any_red_two_pair";
    for (const [place, each] of shown.entries()) {
      const player = bySeat[place];
      ensure(player && player.seat === each.seat, "play_wrong");
      const held = player.cards.filter((card) => each.cards.includes(card));
      ensure(held.length === 4 && each.cards.length === 4, "cards_wrong");
      ensure(contains(each.cards, player.selected?.cards ?? each.cards), "play_wrong");
      ensure(contains(each, score(each.cards, anyRed)), "play_wrong");
    }
    return shown;
  }
}
