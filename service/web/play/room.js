// One table: keeps the newest view, and hands it to each part of the screen.

import { Problem, path, randomHex } from "../shared/api.js";
import { ofSeat } from "../shared/seats.js";
import { follow } from "../shared/stream.js";
import { figures } from "./figures.js";
import { tellParent } from "./host.js";
import { ownBet } from "./own.js";
import { every } from "./parts.js";
import { showdownIn } from "./showdowns.js";
import { Stake } from "./stake.js";
import { beforeTheTurn } from "./suspense.js";
import { Witness } from "./witness.js";

const SEEDED = ["bet", "let_stand"];
const TICK_MS = 200;
const BET_RETRY_MS = 10_000; // alone at a table, a round waits for a bet however late it comes

export class Room {
  #watchers = [];
  #latest; // the newest view. `view` is the one on the screen, which may be a moment behind
  #untold = [];
  #lastPlayed = 0;

  isHeld = false; // while a card is about to turn, nothing may give the result away
  connection = "connecting";
  result = null; // the player's last, until they start on another bet
  showdown = null; // a view of one, until it has been read
  chosen = new Set(); // cards picked for the showdown, and not yet sent
  events = new EventTarget();
  stopForRealityCheck = () => false; // opens one that is due, and says whether it did

  constructor(session, view) {
    Object.assign(this, session, { view });
    this.#latest = view;
    this.url = path`/v1/tables/${view.id}`;
    this.witness = new Witness(this.player, view.id, this.api);
    this.witness.saw(view);
    // Who had a seat in the last round is not known, so nobody is shown its results.
    this.newcomers = new Set(view.seats.map(({ seat }) => seat));
    this.stake = new Stake(this);
    this.figures = figures(this);
  }

  /** Calls `draw(view)` now, and after every change. */
  watch(draw) {
    this.#watchers.push(draw);
    draw(this.view);
  }

  changed() {
    if (this.signal.aborted) return;
    for (const draw of this.#watchers) draw(this.view);
  }

  #announce(name, detail) {
    this.events.dispatchEvent(new CustomEvent(name, { detail }));
  }

  /** Answers and the stream overtake each other, so only a newer view counts. */
  accept(view, { evenIfOlder = false } = {}) {
    if (view.version <= this.#latest.version && !evenIfOlder) return;
    this.#latest = view;
    this.witness.saw(view);
    this.#present();
  }

  #present() {
    if (this.isHeld) return;
    const next = this.#latest;
    const held = beforeTheTurn(this.view, next);
    this.isHeld = Boolean(held);
    this.#show(held?.view ?? next);
    if (!held) return;
    setTimeout(() => {
      this.isHeld = false;
      this.#show(next);
      if (this.#latest !== next) this.#present();
      this.#tell([]);
    }, held.ms);
  }

  #show(view) {
    const before = this.view;
    if (view.last_round?.number !== before.last_round?.number) {
      this.newcomers.clear();
      this.#noteResult(view.last_round, before.you?.seat);
    }
    for (const { seat } of view.seats) {
      if (!ofSeat(before.seats, seat)) this.newcomers.add(seat);
    }
    if (ownBet(view)) this.result = null;
    this.showdown = showdownIn(before, view) ?? this.showdown;
    this.view = view;
    this.changed();
  }

  #noteResult(record, seat) {
    const result = ofSeat(record?.results, seat);
    if (!result) return;
    this.result = { ...result, number: record.number, rake: record.rake };
    this.stake.last = result.bet;
    this.#lastPlayed = record.number;
  }

  #tell(events) {
    this.#untold.push(...events);
    if (!this.isHeld) this.#announce("told", this.#untold.splice(0));
  }

  /** Finds a result that came while the page was closed or cut off. */
  async recallResult() {
    const { items } = await this.api.get(path`/v1/players/${this.player}/rounds`, { limit: 1 });
    const [record, { id, last_round: last }] = [items[0], this.view];
    const isMissed = record?.table === id && record.number > this.#lastPlayed;
    if (!isMissed || !(record.number <= last?.number)) return;
    this.#noteResult(record, record.seat);
    const isOld = record.ended_at < this.figures.session.value?.started_at;
    if (isOld) this.stake.last = 0; // a session starts from the table's least bet
    if (isOld || ownBet(this.view)) this.result = null;
    else if (record.number === last.number && record.seat === this.view.you?.seat) {
      this.newcomers.delete(record.seat);
    }
    this.changed();
  }

  /** After a gap the clocks may differ, and a restored casino may be at an earlier version. */
  async #resync() {
    const before = this.#latest;
    const view = await this.api.table(before.id);
    this.accept(view, { evenIfOlder: this.#latest === before && view.version < before.version });
    await this.recallResult();
  }

  connect() {
    const stop = follow(this.api, this.view.id, {
      decisionMs: this.view.settings.decision_ms,
      onUpdate: (update) => {
        this.accept(update.table, { evenIfOlder: update.reset });
        this.#tell(update.events);
      },
      onStatus: (status) => {
        this.connection = status;
        this.changed();
        if (status !== "live") return;
        this.#announce("connected");
        this.#resync().catch(() => {}); // the stream has sent a view too
      },
    });
    this.signal.addEventListener("abort", stop);
    every(TICK_MS, this.signal, () => this.#announce("tick"));
  }

  async send(route, body, retryForMs) {
    // Nothing is queued while offline: a bet must not land long after it was meant.
    if (this.connection === "offline") throw new Problem({ status: 0, code: "offline" });
    const options = { signal: this.signal, retryForMs, onRetry: () => this.#announce("retrying") };
    const update = await this.api.post(`${this.url}/${route}`, body, options).catch((problem) => {
      this.#announce("refused");
      tellParent("refused", { code: problem.code });
      throw problem;
    });
    this.accept(update.table);
  }

  /** Takes up one of `you.actions`. */
  async act({ type, decision }, values = {}) {
    const url = `rounds/${this.view.round.number}/actions`;
    const action = { type, decision, ...values };
    if (!SEEDED.includes(type)) return this.send(url, action);
    if (this.stopForRealityCheck()) return;
    const client_seed = randomHex();
    const send = () => this.send(url, { ...action, client_seed }, BET_RETRY_MS);
    return this.witness.betting(this.view, client_seed, send, values.amount);
  }
}
