import { plain, shortened, visible } from "../../protocol/plain-text.ts";

export function oneLine(text: string, maxChars = Number.POSITIVE_INFINITY): string {
  return shortened(plain(text).trim().replaceAll(/\s+/g, " "), maxChars);
}

export function safeJson(value: unknown): string {
  return visible(JSON.stringify(value));
}
