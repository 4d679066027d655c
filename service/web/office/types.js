// The types that the back office's modules share. openapi.yaml has each response's whole shape.

/**
 * @typedef {unknown} Content What `el` takes as children: text, elements, and lists of them.
 * @typedef {Record<string, string>} Values A form's trimmed values, by name.
 * @typedef {{currency: string, decimals: number}} Unit
 * @typedef {{method: string, url: string, body?: object}} Write
 * @typedef {Error & {status?: number, code?: string, errors?: BadValue[]}} Problem
 * @typedef {{pointer: string, detail: string, min?: number, max?: number, other?: string}} BadValue
 * @typedef {{ids: string[], query: Values, signal: AbortSignal}} Address
 *
 * @typedef {object} Desk Who is signed in.
 * @property {import("./client.js").Client} api
 * @property {{id: string, role: string, name?: string}} me
 * @property {Map<string, number>} decimals
 * @property {(what: "read" | "operate" | "dispute" | "deal" | "audit") => boolean} may
 * @property {(currency: string) => Unit} unit
 * @property {() => Promise<void>} readCurrencies
 */

/**
 * @template T
 * @typedef {[string, (item: T) => Content, string?]} Column A title, a cell, and perhaps a class.
 */

/**
 * @typedef {object} Limit
 * @property {number} amount
 * @property {number} net_loss
 * @property {number} open_buy_ins
 * @property {{amount: number | null, effective_at: string} | null} pending
 *
 * @typedef {object} Player
 * @property {string} id
 * @property {string | null} name
 * @property {Record<string, {available: number, on_tables: number}>} wallets
 * @property {string[]} tables
 * @property {Record<string, Record<string, Limit | null>>} limits
 * @property {{since: string, until: string | null} | null} exclusion
 *
 * @typedef {{seat: number, player: string, name: string, stack: number, leaving: boolean}} Seat
 * @typedef {{seat: number, amount: number, raised?: number}} Bet
 * @typedef {{[name: string]: number | string | boolean | null | Record<string, number>}} Settings
 *
 * @typedef {object} Table
 * @property {string} id
 * @property {string | null} name
 * @property {string} game
 * @property {string} currency
 * @property {number} decimals
 * @property {string} status
 * @property {string} wallet
 * @property {string | null} copy_of
 * @property {Settings} settings
 * @property {{status: string, settings: Settings} | null} pending
 * @property {Seat[]} seats
 * @property {{number: number, phase: string, bets: Bet[]} | null} round
 * @property {Round | null} last_round
 *
 * @typedef {object} Result
 * @property {number} seat
 * @property {string} player
 * @property {string} outcome
 * @property {number} staked
 * @property {number} returned
 *
 * @typedef {object} Round
 * @property {string} id
 * @property {string} table
 * @property {number} number
 * @property {string} game
 * @property {string} currency
 * @property {string} status
 * @property {string} opened_at
 * @property {Settings} settings
 * @property {Result[]} results
 * @property {string[]} [cards]
 * @property {{player: string, amount: number, dispute: string | null}[]} [adjustments]
 */

export {};
