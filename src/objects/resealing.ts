import { type Keyed, seal, tryToUnseal } from "./sealing.ts";

/** A stored secret. Each feature that keeps any has a method `sealedValues` that lists them. */
export interface SealedValue {
  /** What an admin knows it as, such as `the rule "github"`. */
  readonly what: string;
  readonly purpose: string;
  readonly sealed: string;
  /** Stores the same secret under another key. It does nothing if the secret has been changed meanwhile. */
  replace(resealed: string): void | Promise<void>;
}

/** How many secrets open with the newest key, how many only with the old one, and which with neither. */
export interface KeyUse {
  newest: number;
  old: number;
  unreadable: string[];
}

export function* sealedValuesOf(features: object): Generator<SealedValue> {
  for (const feature of Object.values<{ sealedValues?(): Iterable<SealedValue> }>({ ...features }))
    yield* feature.sealedValues?.() ?? [];
}

/** Counts the values by key. With `reseal` it first moves each to the newest key, in a write of its own. */
export async function keyUseOf(env: Keyed, values: Iterable<SealedValue>, reseal: boolean): Promise<KeyUse> {
  const use: KeyUse = { newest: 0, old: 0, unreadable: [] };
  for (const { what, purpose, sealed, replace } of values) {
    const opened = await tryToUnseal(env, purpose, sealed);
    if (opened?.needsOldKey && reseal) await replace(await seal(env, purpose, opened.text));
    if (opened) use[opened.needsOldKey && !reseal ? "old" : "newest"]++;
    else if (!use.unreadable.includes(what)) use.unreadable.push(what);
  }
  return use;
}
