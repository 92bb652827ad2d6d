import { MIB } from "../../src/protocol/limits/units.ts";

export interface PackUsage {
  readonly name: string;
  readonly bytes: number;
  /** How much of it the new save still needs. */
  readonly neededBytes: number;
}

/** What the packs may hold for each byte that is needed. Large saves tidy up sooner, so that small ones seldom have to. */
const ALLOWED = { afterSmallSave: 1.4, afterLargeSave: 1.25 };
const SMALL_SAVE_BYTES = MIB;
/** Each save adds a pack, and each pack costs a restore one request. */
const SPARE_PACKS = 24;

/** Chooses the packs that a save gives up, so that a restore reads little more than it needs, in few requests. */
export function packsToRewrite(
  packs: readonly PackUsage[],
  { packBytes, addedBytes }: { packBytes: number; addedBytes: number },
): PackUsage[] {
  const needed = packs.reduce((sum, pack) => sum + pack.neededBytes, 0);
  const allowed = needed * (addedBytes > SMALL_SAVE_BYTES ? ALLOWED.afterLargeSave : ALLOWED.afterSmallSave);
  const chosen = new Set<PackUsage>();

  let held = packs.reduce((sum, pack) => sum + pack.bytes, 0);
  for (const pack of packs.toSorted((a, b) => a.neededBytes / a.bytes - b.neededBytes / b.bytes)) {
    if (pack.neededBytes > 0 && held <= allowed) break;
    chosen.add(pack);
    held -= pack.bytes - pack.neededBytes;
  }

  const kept = packs.filter((pack) => !chosen.has(pack)).sort((a, b) => a.neededBytes - b.neededBytes);
  const excess = kept.length - SPARE_PACKS - Math.ceil((2 * needed) / packBytes);
  if (excess <= 0) return [...chosen];
  let joined = 0;
  for (const [index, pack] of kept.entries()) {
    joined += pack.neededBytes;
    if (index > excess && joined > SMALL_SAVE_BYTES) break;
    chosen.add(pack);
  }
  return [...chosen];
}
