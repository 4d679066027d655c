// Chips between the wallet and the table.

import { path } from "../shared/api.js";
import { el, show } from "../shared/dom.js";
import { money } from "../shared/money.js";
import { amountField } from "./amount.js";
import { disputesButton } from "./disputes.js";
import { alertLine, button, form, oneAtATime, openDialog } from "./parts.js";
import { exclusionNote, limitsButton, roomLeft } from "./protection.js";

const account = ({ api, player }) => api.get(path`/v1/players/${player}`);

const available = ({ wallets }, { currency }) => wallets[currency]?.available ?? 0;

export function buyIn(room) {
  const { view } = room;
  const { min_buy_in: min, max_buy_in, stake } = view.settings;
  const [alert, body] = [alertLine(), el("div")];
  const dialog = openDialog(view.you ? "Top up" : "Sit down", body, alert);
  const run = oneAtATime(body, alert);
  run(async () => {
    const player = await account(room);
    const [funds, left] = [available(player, view), roomLeft(player, view.currency)];
    const limited = left < funds && ` Your loss limit leaves ${money(left, view)}.`;
    show(body, el("p", {}, `Your wallet holds ${money(funds, view)}.`, limited));
    if (player.exclusion) throw new Error(exclusionNote(player.exclusion));
    if (Math.min(funds, left) < min) {
      throw new Error(`The least buy-in here is ${money(min, view)}.`);
    }
    const start = stake ? 5 * stake : 100 * 10 ** view.decimals;
    const field = amountField(
      "Buy-in amount",
      { min, max: Math.min(funds, left, max_buy_in), start },
      view,
    );
    async function buy() {
      await room.send("buy-ins", { amount: field.read() });
      dialog.close();
      document.querySelector(".controls")?.focus({ preventScroll: true });
    }
    body.append(form(() => run(buy), field.element, el("button", { class: "primary" }, "Buy in")));
    body.querySelector("input").focus();
    body.querySelector("input").select();
  });
}

export function cashier(room) {
  const [wallet, stack, alert] = [el("dd", {}, "…"), el("dd"), alertLine()];
  const buttons = el("div", { class: "choices" });
  const element = el(
    "section",
    { class: "panel cashier", "aria-label": "Your chips" },
    el("dl", {}, el("dt", {}, "Wallet"), wallet, el("dt", {}, "At this table"), stack),
    buttons,
    el("div", { class: "choices" }, limitsButton(room), disputesButton(room)),
    alert,
  );
  const run = oneAtATime(element, alert);
  buttons.append(
    button("Top up", () => buyIn(room)),
    button("Cash out", () => run(() => room.send("cash-outs", {}))),
  );
  let chips;
  let asked = 0;
  room.watch(async (view) => {
    buttons.hidden = !view.you || view.you.leaving;
    show(stack, view.you ? money(view.you.stack, view) : "–");
    if (asked && chips === view.you?.stack) return;
    chips = view.you?.stack;
    const turn = ++asked;
    const player = await account(room).catch(() => null);
    if (turn === asked) show(wallet, player ? money(available(player, view), view) : "…");
  });
  return element;
}
