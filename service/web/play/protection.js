// Loss limits and self-exclusion.

import { path } from "../shared/api.js";
import { el, show } from "../shared/dom.js";
import { dateAndTime, t, timeSpan } from "../shared/i18n.js";
import { money, parseAmount, typed } from "../shared/money.js";
import { alertLine, button, every, form, oneAtATime, openLoading } from "./parts.js";
import { refusal } from "./refusals.js";

const REFRESH_MS = 5000;
const PERIODS = ["daily", "weekly", "monthly"];
const BREAKS = [
  [24, "hour", { days: 1 }],
  [7, "day", { days: 7 }],
  [30, "day", { days: 30 }],
  [6, "month", { days: 183 }],
  [1, "year", { days: 366 }],
  [5, "year", { days: 1827 }],
  [null, null, { permanent: true }],
];

export const exclusionNote = ({ until }) => refusal({ code: "self_excluded", until });

function standing(limit, unit) {
  if (!limit) return t("limits.no_limit");
  const { amount, remaining, resets_at, pending } = limit;
  const now = t("limits.left", {
    remaining: money(remaining, unit),
    amount: money(amount, unit),
    until: dateAndTime(resets_at),
  });
  if (!pending) return now;
  const date = dateAndTime(pending.effective_at);
  if (pending.amount === null) return `${now} ${t("limits.ends", { date })}`;
  return `${now} ${t("limits.rises", { amount: money(pending.amount, unit), date })}`;
}

/** A field shows what was last asked for, so sending it back unchanged changes nothing. */
function limitField(period, unit) {
  const input = el("input", {
    inputmode: unit.decimals ? "decimal" : "numeric",
    autocomplete: "off",
    placeholder: t("limits.none"),
  });
  const note = el("small", { class: "quiet" });
  let asked = null;
  /** What the player has typed stays, unless the limit itself has changed. */
  function draw(limit) {
    const now = (limit?.pending ?? limit)?.amount ?? null;
    if (now !== asked) input.value = now === null ? "" : typed(now, unit);
    asked = now;
    show(note, standing(limit, unit));
  }
  function change() {
    const amount = parseAmount(input.value, unit);
    if (amount === null && input.value.trim()) {
      input.focus();
      throw new Error(t("limits.format", { amount: typed(50 * 10 ** unit.decimals, unit) }));
    }
    return amount === asked ? [] : [[period, amount]];
  }
  const element = el("label", {}, el("span", {}, t(`limits.${period}`)), input, note);
  return { element, period, draw, change };
}

function lossLimits(api, url, unit, refresh) {
  const [element, alert] = [el("section", { class: "limits" }), alertLine()];
  const run = oneAtATime(element, alert, unit);
  const fields = PERIODS.map((period) => limitField(period, unit));
  async function save() {
    const changes = fields.flatMap((field) => field.change());
    if (!changes.length) throw new Error(t("limits.unchanged"));
    await api.put(`${url}/limits`, { currency: unit.currency, ...Object.fromEntries(changes) });
    await refresh();
  }
  const controls = [fields.map((field) => field.element), el("button", {}, t("limits.save"))];
  show(
    element,
    el("h3", {}, t("limits.most", unit)),
    form(() => run(save), controls),
    alert,
  );
  const draw = ({ limits }) =>
    fields.forEach((each) => each.draw(limits[unit.currency]?.[each.period]));
  return { element, draw };
}

function selfExclusion(api, url, refresh) {
  const [element, alert] = [el("section", { class: "exclusion" }), alertLine()];
  const run = oneAtATime(element, alert);
  const status = el("p", { role: "status" });
  const options = BREAKS.map(([count, unit]) =>
    el("option", {}, count ? timeSpan(count, unit) : t("exclusion.for_good")),
  );
  const length = el("select", { "aria-label": t("exclusion.length") }, options);
  const sure = el("input", { type: "checkbox" });
  async function exclude() {
    if (!sure.checked) throw new Error(t("exclusion.tick"));
    await api.post(`${url}/exclusions`, BREAKS[length.selectedIndex][2]);
    sure.checked = false;
    await refresh();
  }
  show(
    element,
    el("h3", {}, t("exclusion.title")),
    el("p", { class: "quiet" }, t("exclusion.about")),
    form(
      () => run(exclude),
      el("label", { class: "switch" }, sure, t("exclusion.sure")),
      length,
      el("button", {}, t("exclusion.button")),
    ),
    status,
    alert,
  );
  function draw({ exclusion }) {
    const text = exclusion ? exclusionNote(exclusion) : "";
    if (status.textContent !== text) show(status, text);
  }
  return { element, draw };
}

async function protection({ api, player: id, view, figures }, closed) {
  const url = path`/v1/players/${id}`;
  const [player, currencies] = await Promise.all([api.get(url), api.all("/v1/currencies")]);
  const used = [...Object.keys({ ...player.wallets, ...player.limits }), view?.currency];
  let asked = 0;
  async function refresh() {
    const turn = ++asked;
    const current = await api.get(url, {}, { signal: closed });
    if (turn === asked) for (const part of parts) part.draw(current);
  }
  function saved() {
    figures?.refresh();
    return refresh();
  }
  const parts = [
    ...currencies
      .filter(({ code }) => used.includes(code))
      .map(({ code, decimals }) => lossLimits(api, url, { currency: code, decimals }, saved)),
    selfExclusion(api, url, saved),
  ];
  for (const part of parts) part.draw(player);
  // A round's end, staff and midnight all change what is left.
  every(REFRESH_MS, closed, () => refresh().catch(() => {}));
  const counted = t(view?.wallet === "operator" ? "limits.stakes" : "limits.buy_ins");
  return [
    el("p", { class: "quiet" }, `${t("limits.about")} ${counted}`),
    parts.map(({ element }) => element),
  ];
}

export const limitsButton = (session) =>
  button(t("limits.title"), () =>
    openLoading(t("limits.title"), (closed) => protection(session, closed)),
  );
