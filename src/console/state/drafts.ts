import * as z from "zod";
import { DAY_MS } from "../../protocol/limits/units.ts";

const PREFIX = "paddock.draft.";
const KEPT_MS = 30 * DAY_MS;

const draft = z.object({
  /** The values of each field that the user has touched. */
  fields: z.record(z.string(), z.array(z.string())),
  /** New with each edit, so that the same draft sent twice acts once, even across a reload. */
  idempotencyKey: z.string(),
  editedAt: z.number(),
});
export type Draft = z.infer<typeof draft>;

export function readDraft(name: string): Draft | undefined {
  return draft.safeParse(JSON.parse(localStorage.getItem(PREFIX + name) ?? "null")).data;
}

export function writeDraft(name: string, value: Draft | undefined): void {
  // Removed first: if the storage is full, an older draft must not come back in this one's place.
  localStorage.removeItem(PREFIX + name);
  try {
    if (value) localStorage.setItem(PREFIX + name, JSON.stringify(value));
  } catch (error) {
    console.warn("This draft will not outlast a reload.", error);
  }
}

export function forgetDrafts(editedBefore = Number.POSITIVE_INFINITY): void {
  const names = Object.keys(localStorage).flatMap((key) => (key.startsWith(PREFIX) ? key.slice(PREFIX.length) : []));
  for (const name of names) if ((readDraft(name)?.editedAt ?? 0) < editedBefore) writeDraft(name, undefined);
}

forgetDrafts(Date.now() - KEPT_MS);
