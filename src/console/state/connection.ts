import { signal } from "@preact/signals";
import { PaddockError } from "../../protocol/errors.ts";

/** False from when a read gets no answer until one does. The page says so once, and not in each panel. */
export const connected = signal(true);

/** The network failed, so whether the server acted is not known. An error that the server sent has no cause. */
export function isUnanswered(error: unknown): boolean {
  if (error instanceof PaddockError) return error.code === "unavailable" && error.cause !== undefined;
  // What reading a body throws when its connection breaks.
  return error instanceof TypeError && /network|fetch|load failed|stream/i.test(error.message);
}

/** The server understood and said no, so asking again would change nothing. */
export function isRefusal(error: unknown): boolean {
  return error instanceof PaddockError && error.status < 500;
}

export function isMissing(error: unknown): boolean {
  return error instanceof PaddockError && error.code === "not_found";
}

/** What comes after a cursor is no longer kept, so the read must start afresh. */
export function isExpired(error: unknown): boolean {
  return error instanceof PaddockError && error.code === "cursor_expired";
}

/** For a deletion's `catch`: what is already gone needs no deleting. */
export function ignoreMissing(error: unknown): void {
  if (!isMissing(error)) throw error;
}

export function retryDelayMs(failures: number): number {
  return Math.min(250 * 2 ** failures, 3000);
}
