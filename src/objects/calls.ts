import { PaddockError } from "../protocol/errors.ts";

// Calls from one object, or from the Worker, to others.

const ATTEMPTS = 5;

/** Repeats a call whose object was reset, which can happen at any moment. The call must be safe to repeat. */
export async function despiteResets<T>(call: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await call();
    } catch (error) {
      const overloaded = error instanceof Error && "overloaded" in error;
      if (attempt === ATTEMPTS || overloaded || PaddockError.from(error)) throw error;
      await scheduler.wait(50 * attempt ** 2);
    }
  }
}

/** The call's result, or undefined if it fails with `not_found`. */
export function unlessMissing<T>(call: Promise<T>): Promise<T | undefined> {
  return call.catch((error: unknown) => {
    if (PaddockError.from(error)?.code === "not_found") return undefined;
    throw error;
  });
}

/** Waits for all of them even if one fails, so that another attempt does not race with what is left of this one. */
export async function allOf(work: Promise<unknown>[]): Promise<void> {
  for (const result of await Promise.allSettled(work)) if (result.status === "rejected") throw result.reason;
}
