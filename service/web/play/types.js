// The shapes that the typed modules share. No page loads this file.

/**
 * @typedef {object} Launch What a launch's address holds.
 * @property {string | null} token Null once the session has ended.
 * @property {string | null} table
 * @property {string | null} locale
 * @property {string | null} [language]
 * @property {number | null} [realityCheckMs] 0 turns the casino's reality check off.
 * @property {LastSeen | null} [lastSeen]
 * @property {string | null} returnUrl
 * @property {string | null} cashierUrl
 *
 * @typedef {{currency: string, decimals: number}} Unit
 * @typedef {{seat: number, outcome: string, staked: number, returned: number}} Result
 * @typedef {{type: string, decision: number, min: number, max: number, count: number}} Offer
 *
 * @typedef {object} LastSeen The player's money at a table, for when the session has ended.
 * @property {string} table
 * @property {Unit} unit
 * @property {number} stake
 * @property {number} stack
 * @property {number} idleMs
 *
 * @typedef {{seat: number, stack: number, leaving: boolean, actions: Offer[], cards: string[]}} You
 *
 * @typedef {object} Round
 * @property {number} number
 * @property {string} phase
 * @property {string | null} deadline
 * @property {{seat: number, amount: number, raised?: number, answered?: boolean}[]} bets
 * @property {string[]} [cards]
 * @property {number | null} [spread]
 * @property {{number: number} | null} [last_hand]
 *
 * @typedef {object} View The part of the API's table view that these modules read.
 * @property {string} id
 * @property {string | null} name
 * @property {string} game
 * @property {string} status
 * @property {string} currency
 * @property {number} decimals
 * @property {any} settings
 * @property {{status: string} | null} pending
 * @property {string | null} [next_bet_at]
 * @property {"internal" | "operator"} wallet
 * @property {{seat: number, name: string, stack: number}[]} seats
 * @property {You | null} you
 * @property {Round | null} round
 * @property {{number: number, results: Result[]} & Record<string, any> | null} last_round
 *
 * @typedef {object} Session
 * @property {import("../shared/api.js").Api} api
 * @property {string} player
 * @property {AbortSignal} signal Aborted when the page leaves the screen.
 * @property {Launch} [launch]
 * @property {boolean} [isGuest]
 * @property {() => Promise<void>} signOut
 * @property {(seen: LastSeen | null) => void} remember
 *
 * @typedef {object} TableState The `Room` of room.js, which says what each part is.
 * @property {string} url
 * @property {View} view
 * @property {boolean} isHeld
 * @property {string} connection
 * @property {Result & {number: number, rake?: number} | null} result
 * @property {View | null} showdown
 * @property {Set<string>} chosen
 * @property {import("./stake.js").Stake} stake
 * @property {ReturnType<typeof import("./figures.js").figures>} figures
 * @property {import("./witness.js").Witness} witness
 * @property {EventTarget} events Has "refused", "connected", "retrying", "told" and "tick".
 * @property {() => boolean} stopForRealityCheck
 * @property {(draw: (view: View) => void) => void} watch
 * @property {() => void} changed
 * @property {(route: string, body: object) => Promise<void>} send
 * @property {(offer: Offer, values?: object) => Promise<void>} act
 *
 * @typedef {Session & TableState} Room
 */

export {};
