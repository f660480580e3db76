import { sha256 } from '@noble/hashes/sha2.js';
import { utf8ToBytes } from '@noble/hashes/utils.js';

const BASE64URL_ALPHABET = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_';
const DIGEST_LENGTH = 22;

/** Returns the first 22 base64url characters of the SHA-256 of `text`. Needs no Node API, so a sandbox can run it. */
export function computeDigest(text: string): string {
  const hash = sha256(utf8ToBytes(text));
  let digest = '';
  for (let bitOffset = 0; digest.length < DIGEST_LENGTH; bitOffset += 6) {
    const byteIndex = bitOffset >> 3;
    const word = ((hash[byteIndex] ?? 0) << 8) | (hash[byteIndex + 1] ?? 0);
    digest += BASE64URL_ALPHABET.charAt((word >> (10 - (bitOffset % 8))) & 0x3f);
  }
  return digest;
}
