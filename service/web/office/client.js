// The back office's API client. Nothing is sent again unless a person asks for it.

import { Api, randomHex } from "../shared/api.js";

/** @import { Problem, Write } from "./types.js" */

const READ_RETRY_MS = 1000;

/**
 * Whether the server could not be reached, or could not reach its store.
 * @param {Problem} problem
 */
export const isOutage = ({ status }) => status === 0 || (status ?? 0) > 500;

/**
 * Whether a write that failed in this way may have taken effect, now or when it was first sent.
 * @param {Problem} problem
 */
export const isUndecided = (problem) =>
  isOutage(problem) || problem.status === 500 || problem.status === 429;

export class Client extends Api {
  isSignedOut = false;

  /** Hears of each request that did not reach the server. */
  onSilence = () => {};

  /** @type {Map<string, string>} The idempotency keys of writes whose outcome is unknown. */
  #keys = new Map();

  /**
   * @param {string} method
   * @param {string} url
   * @param {object} [options]
   */
  async request(method, url, options) {
    const retryForMs = method === "GET" ? READ_RETRY_MS : 0;
    try {
      return await super.request(method, url, { retryForMs, ...options });
    } catch (error) {
      const problem = /** @type {Problem} */ (error);
      // A 503 is a response, and may be about one route alone.
      if (isOutage(problem) && problem.status !== 503) this.onSilence();
      throw problem;
    }
  }

  /**
   * Sends a write once. While its outcome is unknown, the same write gets the same idempotency
   * key, so it takes effect once however often it is sent.
   * @param {Write} write
   */
  async write(write) {
    const name = JSON.stringify(write);
    const key = this.#keys.get(name) ?? randomHex();
    this.#keys.set(name, key);
    try {
      const options = { body: write.body, key: write.method === "POST" ? key : undefined };
      const response = await this.request(write.method, write.url, options);
      this.forget(write);
      return response;
    } catch (error) {
      const problem = /** @type {Problem} */ (error);
      if (!isUndecided(problem)) this.forget(write);
      else if (problem.status !== 429) {
        problem.message =
          "The server did not answer, so this may or may not have happened. Nothing is being retried.";
      }
      throw problem;
    }
  }

  /**
   * Makes the next such write a request of its own.
   * @param {Write} write
   */
  forget(write) {
    this.#keys.delete(JSON.stringify(write));
  }

  /**
   * The response to a GET, or null if there is no such thing.
   * @param {string} url
   */
  async find(url) {
    try {
      return await this.get(url);
    } catch (problem) {
      if (/** @type {Problem} */ (problem).status === 404) return null;
      throw problem;
    }
  }
}

/**
 * @param {string} url
 * @param {object} [body]
 * @returns {Write}
 */
export const post = (url, body = {}) => ({ method: "POST", url, body });
