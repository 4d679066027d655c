// A round's steps, with its refused actions in their place.
//
// A match can run to 10,000 steps, each with a whole view. So the steps arrive a page at a time,
// and only the last few pages' views are held: any other page is asked for again.

const PAGE_STEPS = 200;
const PAGES_HELD = 4;

export class Reel {
  /** `{key, time, page, index, names, deadline}`, and `update` or `refusal`. */
  stops = [];
  complete = false;
  #cursors = [null];
  #views = new Map();
  #names = {};

  /** `refusals` are oldest first. `seat` is null for the staff's own view. */
  constructor(api, url, seat, refusals) {
    Object.assign(this, { api, url, seat, waiting: [...refusals] });
  }

  #fetch(page) {
    return this.api.get(this.url, {
      seat: this.seat,
      limit: PAGE_STEPS,
      cursor: this.#cursors[page],
    });
  }

  #hold(page, views) {
    this.#views.delete(page);
    this.#views.set(page, views);
    if (this.#views.size > PAGES_HELD) this.#views.delete(this.#views.keys().next().value);
  }

  async readPage() {
    const page = this.#cursors.length - 1;
    const { items, next } = await this.#fetch(page);
    this.#hold(
      page,
      items.map((update) => update.table),
    );
    items.forEach((update, index) => this.#add(update, page, index));
    if (next) this.#cursors.push(next);
    else this.#addRefusals(Infinity);
    this.complete = !next;
  }

  #add({ table, ...update }, page, index) {
    this.#addRefusals(update.version);
    if (table.seats.some(({ seat, name }) => this.#names[seat] !== name)) {
      const seated = table.seats.map(({ seat, name }) => [seat, name]);
      this.#names = { ...this.#names, ...Object.fromEntries(seated) };
    }
    this.stops.push({
      key: String(update.version),
      time: update.server_time,
      update,
      page,
      index,
      names: this.#names,
      deadline: this.stops.at(-1)?.nextDeadline,
      nextDeadline: table.round?.deadline,
    });
  }

  // A refusal changed nothing, so it shows the view of the step before it.
  #addRefusals(beforeVersion) {
    while (this.stops.length && this.waiting[0]?.version < beforeVersion) {
      const refusal = this.waiting.shift();
      const { request_id: key, time, deadline } = refusal;
      this.stops.push({ ...this.stops.at(-1), update: null, refusal, key, time, deadline });
    }
  }

  async viewAt({ page, index }) {
    const views =
      this.#views.get(page) ??
      this.#fetch(page).then(({ items }) => items.map((update) => update.table));
    this.#hold(page, views);
    try {
      return (await views)[index];
    } catch (problem) {
      this.#views.delete(page);
      throw problem;
    }
  }
}
