import { parseExactJson } from '../core/base/exact-json';

/**
 * Encodes `message` as UTF-8 JSON, because posting an object or a string blocks the extension host several times as
 * long.
 */
export function encodeMessage(message: object): Uint8Array {
  return new TextEncoder().encode(JSON.stringify(message));
}

export function decodeMessage(bytes: Uint8Array): unknown {
  return parseExactJson(new TextDecoder().decode(bytes));
}
