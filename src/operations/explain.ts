import * as z from "zod";
import { logError } from "../objects/log.ts";
import { PaddockError } from "../protocol/errors.ts";
import { randomId } from "../protocol/ids.ts";

/** What the platform throws when an object is reset, moved or overloaded. */
const objectFault = z.union(
  ["durableObjectReset", "retryable", "overloaded"].map((flag) => z.object({ [flag]: z.literal(true) })),
);

/** Turns anything thrown into an error that is fit for a caller, and logs what is our own fault. */
export function explain(error: unknown, during: string): PaddockError {
  const known = PaddockError.from(error);
  if (known) return known;
  if (objectFault.safeParse(error).success) {
    const message =
      "The platform restarted an object during this call, so the outcome is not known. The workspace is not affected.";
    return new PaddockError("interrupted", message);
  }
  const reference = randomId(10);
  logError("unexpected error", error, { during, reference });
  return new PaddockError(
    "internal",
    `Paddock failed unexpectedly. The Worker's log has the cause, under ${reference}.`,
  );
}
