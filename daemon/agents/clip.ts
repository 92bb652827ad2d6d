import { limits } from "../../src/protocol/limits/index.ts";

export function jsonBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value ?? null));
}

/** Keeps the start and the end of a text that would be over `maxBytes` as JSON. */
export function clip(text: string, maxBytes: number): { text: string; truncated?: true } {
  if (jsonBytes(text) <= maxBytes) return { text };
  for (let half = Math.min(text.length, maxBytes) >> 1; ; half = Math.floor(half * 0.9)) {
    const cut = `${text.slice(0, half)}\n[… cut …]\n${text.slice(text.length - half)}`.toWellFormed();
    if (jsonBytes(cut) <= maxBytes) return { text: cut, truncated: true };
  }
}

/** Neither SQLite nor RPC takes JSON of any depth. */
export function nestsTooDeeply(value: unknown, depth = 0): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth >= limits.requestDepth || Object.values(value).some((each) => nestsTooDeeply(each, depth + 1));
}
