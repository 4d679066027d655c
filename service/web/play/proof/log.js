// A receipt's place in the transparency log: c2sp.org/tlog-proof, over RFC 6962's tree.

import { hex } from "../../shared/api.js";
import { bytesOf } from "../shuffle.js";
import { failed, passed, skipped } from "./results.js";
import { fromBase64, isSigned, openToken } from "./signatures.js";

/** @import { Bytes, Jwk } from "./signatures.js" */

const ORIGIN = "redfelt-origin+jwt";
const PROOF =
  /^c2sp\.org\/tlog-proof@v1\n(?:extra .*\n)?index (\d{1,15})\n((?:.{44}\n){0,63})\n([\s\S]+)$/;
const NOTE = /^((.+)\n(\d{1,15})\n(.{44})\n(?:.+\n)*)\n((?:— \S+ \S+\n){1,100})$/;
const KEY = /^([^+]+)\+([0-9a-f]{8})\+(.+)$/;
const LEAF = 0;
const NODE = 1;

/**
 * @param {number} prefix
 * @param {Bytes[]} parts
 */
async function hash(prefix, ...parts) {
  const bytes = Uint8Array.from([prefix, ...parts.flatMap((part) => [...part])]);
  return new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
}

/**
 * The root that an inclusion proof leads to, or null if it has the wrong length.
 * @param {Bytes} entry
 * @param {number} index
 * @param {number} size
 * @param {Bytes[]} siblings from the leaf upwards
 */
export async function rootFrom(entry, index, size, siblings) {
  if (index >= size) return null;
  const unused = [...siblings];
  let node = await hash(LEAF, entry);
  // Halved by division, since JavaScript's shifts stop at 32 bits.
  for (let at = index, last = size - 1; last > 0; ) {
    const isRight = at % 2 === 1;
    if (isRight || at < last) {
      const sibling = unused.shift();
      if (!sibling) return null;
      node = await (isRight ? hash(NODE, sibling, node) : hash(NODE, node, sibling));
    }
    [at, last] = [Math.floor(at / 2), Math.floor(last / 2)];
  }
  return unused.length ? null : node;
}

/**
 * Throws if the text is not a proof.
 * @param {string} text
 */
function parseProof(text) {
  const [, index, siblings = "", note = ""] = PROOF.exec(text) ?? [];
  const [, signed, origin, size, root = "", lines = ""] = NOTE.exec(note) ?? [];
  if (!signed) throw new SyntaxError("Not a tlog-proof.");
  const signatures = [...lines.matchAll(/— (\S+) (\S+)/g)].map(([, name = "", value = ""]) => {
    const bytes = fromBase64(value);
    return { name, keyId: hex(bytes.slice(0, 4)), value: bytes.slice(4) };
  });
  return {
    index: Number(index),
    siblings: siblings.split("\n").filter(Boolean).map(fromBase64),
    checkpoint: { signed, origin, size: Number(size), root: fromBase64(root), signatures },
  };
}

/**
 * @param {ReturnType<typeof parseProof>["checkpoint"]} checkpoint
 * @param {string} verifierKey
 */
function isSignedBy({ signed, origin, signatures }, verifierKey) {
  const [, name, id, typed = ""] = KEY.exec(verifierKey) ?? [];
  const signature = signatures.find((each) => each.name === name && each.keyId === id);
  if (!signature || name !== origin) return false;
  return isSigned(fromBase64(typed).slice(1), signature.value, signed);
}

/**
 * The proof's checkpoint and its key's retirement, or null if it does not bear the receipt out.
 * @param {{position: number, hash: string, log_origin: string}} receipt
 * @param {string} text
 * @param {Jwk[]} keys
 */
async function verifiedCheckpoint(receipt, text, keys) {
  const { index, siblings, checkpoint } = parseProof(text);
  const root = await rootFrom(bytesOf(receipt.hash), index, checkpoint.size, siblings);
  if (index !== receipt.position - 1 || !root || hex(root) !== hex(checkpoint.root)) return null;
  const origin = await openToken(receipt.log_origin, ORIGIN, keys);
  if (!origin || !(await isSignedBy(checkpoint, origin.claims.key))) return null;
  // The log's key is retired with the casino's key that comes from the same master key.
  const sibling = keys.find(({ kid }) => kid === origin.claims.kid);
  return { checkpoint, retiredAt: origin.key?.retired_at ?? sibling?.retired_at };
}

/**
 * @param {Parameters<typeof verifiedCheckpoint>[0]} receipt
 * @param {string | undefined} proof
 * @param {Jwk[]} keys
 */
export async function checkInclusion(receipt, proof, keys) {
  if (!proof) return [skipped("no_checkpoint")];
  const verified = await verifiedCheckpoint(receipt, proof, keys).catch(() => null);
  if (!verified) return [failed("not_in_log")];
  const { origin, size, signatures } = verified.checkpoint;
  const date = verified.retiredAt;
  const names = [...new Set(signatures.map(({ name }) => name))].filter((name) => name !== origin);
  return [
    date ? skipped("key_retired", { date }) : passed("in_log", { index: receipt.position, size }),
    names.length ? skipped("witnesses_unchecked", { names }) : skipped("no_witness"),
  ];
}
