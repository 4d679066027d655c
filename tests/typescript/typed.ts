// Never run. It compiles only while each marked line is a type error, and no other line is.
import type { Client } from "openapi-fetch";
import type { components, paths } from "./redfelt.js";

type Shapes = components["schemas"];

export const actions: Shapes["Action"][] = [
  { type: "bet", amount: 100, client_seed: "lucky" },
  { type: "stand" },
  { type: "bid", points: 3, decision: 7 },
  // @ts-expect-error There is no such action.
  { type: "double" },
  // @ts-expect-error A bet needs an amount.
  { type: "bet" },
  // @ts-expect-error An amount is a number.
  { type: "raise", amount: "100" },
  // @ts-expect-error A bid must echo its decision.
  { type: "bid", points: 3 },
  // @ts-expect-error Standing takes no amount.
  { type: "stand", amount: 100 },
];

export function events(event: Shapes["Event"]): void {
  if (event.type === "payout.made") {
    event.data.returned satisfies number;
    // @ts-expect-error A payout has no cards.
    event.data.cards;
    // @ts-expect-error Only staff see the player, so it may be missing.
    event.data.player satisfies string;
  }
  // @ts-expect-error There is no such event.
  if (event.type === "jackpot.won") return;
}

export function views(view: Shapes["TableView"]): void {
  // @ts-expect-error Only Red Dog has a spread, and the game is not known yet.
  view.round?.spread;
  if (view.game === "red_dog") view.round?.spread satisfies number | null | undefined;
  else view.you?.cards satisfies string[] | undefined;
}

export async function requests(api: Client<paths>): Promise<void> {
  const path = { table: "main" };
  // @ts-expect-error A buy-in needs an Idempotency-Key.
  await api.POST("/v1/tables/{table}/buy-ins", { params: { path }, body: { amount: 1 } });

  const { data, error } = await api.GET("/v1/tables/{table}/rounds", { params: { path } });
  if (data?.next) await api.GET("/v1/tables", { params: { query: { cursor: data.next } } });
  if (error?.code === "table_not_found") return;
  // @ts-expect-error This route never gives that code.
  if (error?.code === "table_full") return;
}
