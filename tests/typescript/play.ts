// Plays one round of Red Dog from deposit to cash-out, and prints what happened as JSON.
import { randomUUID } from "node:crypto";
import createClient from "openapi-fetch";
import type { components, paths } from "./redfelt.js";

type Shapes = components["schemas"];

function client(token: string) {
  const headers = { Authorization: `Bearer ${token}` };
  return createClient<paths>({ baseUrl: process.env.CASINO_URL ?? "", headers });
}

async function ok<T>(request: Promise<{ data?: T; error?: Shapes["Problem"] }>): Promise<T> {
  const { data, error } = await request;
  if (data === undefined) throw new Error(`${error?.code}: ${error?.detail}`);
  return data;
}

function choose(offers: Shapes["Offer"][]): Shapes["Action"] {
  for (const { type, decision, max } of offers) {
    if (type === "bet") return { type, decision, amount: 100, client_seed: "typescript" };
    if (type === "raise" && max) return { type, decision, amount: max };
  }
  throw new Error("Neither a bet nor a raise is on offer.");
}

const operator = client(process.env.OPERATOR_KEY ?? "");
const ofAnn = { path: { player: "ann" } };
const path = { table: "main" };

await ok(
  operator.POST("/v1/tables", {
    body: { id: "main", game: "red_dog", currency: "EUR", settings: { min_bet: 100 } },
  }),
);
const deposit = { reference: "psp-1", currency: "EUR", amount: 5000 };
await ok(operator.POST("/v1/players/{player}/deposits", { params: ofAnn, body: deposit }));
const session = await ok(operator.POST("/v1/players/{player}/sessions", { params: ofAnn }));

const ann = client(session.token);
let { table } = await ok(
  ann.POST("/v1/tables/{table}/buy-ins", {
    params: { path, header: { "Idempotency-Key": randomUUID() } },
    body: { amount: 1000 },
  }),
);

const cards: string[] = [];
let won = 0;
while (table.round?.number === 1 && table.you) {
  const update = await ok(
    ann.POST("/v1/tables/{table}/rounds/{round}/actions", {
      params: { path: { ...path, round: table.round.number } },
      body: choose(table.you.actions),
    }),
  );
  for (const event of update.events) {
    if (event.type === "cards.dealt") cards.push(...event.data.cards);
    if (event.type === "payout.made") won = event.data.returned - event.data.staked;
  }
  table = update.table;
}

await ok(ann.POST("/v1/tables/{table}/cash-outs", { params: { path } }));
const { wallets } = await ok(ann.GET("/v1/players/{player}", { params: ofAnn }));
console.log(JSON.stringify({ cards, won, available: wallets.EUR?.available }));
