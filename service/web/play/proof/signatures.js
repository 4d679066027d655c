// Ed25519 signatures and compact JWS, checked with WebCrypto.

/** @typedef {Uint8Array<ArrayBuffer>} Bytes */

/** @typedef {{kid: string, x: string, retired_at?: string}} Jwk */

/** @param {string} text */
const utf8 = (text) => new TextEncoder().encode(text);

/**
 * Takes either alphabet, with or without padding.
 * @param {string} text
 */
export function fromBase64(text) {
  const binary = atob(text.replaceAll("-", "+").replaceAll("_", "/"));
  return Uint8Array.from(binary, (character) => character.charCodeAt(0));
}

/** @param {Bytes} publicKey */
const importKey = (publicKey) =>
  crypto.subtle.importKey("raw", publicKey, "Ed25519", false, ["verify"]);

/** Browsers from before 2025 may have WebCrypto without Ed25519. */
export const hasEd25519 = () =>
  importKey(new Uint8Array(32)).then(
    () => true,
    (error) => error.name !== "NotSupportedError",
  );

/**
 * @param {Bytes} publicKey
 * @param {Bytes} signature
 * @param {string} text
 */
export const isSigned = async (publicKey, signature, text) =>
  crypto.subtle.verify("Ed25519", await importKey(publicKey), signature, utf8(text));

/** @param {string} part */
const decoded = (part) => JSON.parse(new TextDecoder().decode(fromBase64(part)));

/**
 * A token's claims and the key that signed it, or null if it is no such token of one of `keys`.
 * @param {string} token
 * @param {string} type
 * @param {Jwk[] | null} keys null to read the claims without checking the signature
 * @returns {Promise<{claims: any, key?: Jwk} | null>}
 */
export async function openToken(token, type, keys) {
  try {
    const [header = "", payload = "", signature = ""] = token.split(".");
    const { alg, typ, kid } = decoded(header);
    if (alg !== "EdDSA" || typ !== type) return null;
    if (!keys) return { claims: decoded(payload) };
    const key = keys.find((each) => each.kid === kid);
    if (!key) return null;
    const signed = await isSigned(fromBase64(key.x), fromBase64(signature), `${header}.${payload}`);
    return signed ? { claims: decoded(payload), key } : null;
  } catch {
    return null;
  }
}
