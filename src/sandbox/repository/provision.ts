import { logInfo } from "../../objects/log.ts";
import type { RepositorySource } from "../../protocol/api/repository.ts";
import { type ErrorCode, PaddockError } from "../../protocol/errors.ts";
import { WORKSPACE } from "../../protocol/fields.ts";
import type { WarmStart } from "../../registry/warm-starts.ts";
import type { Services } from "../services.ts";
import { type Checkouts, entryOf } from "./checkouts.ts";
import type { Clones } from "./clones.ts";
import { GitTool, launchesIn } from "./git-tool.ts";
import type { Installs } from "./installs.ts";
import { saveNow } from "./restores.ts";
import { noteSetUp } from "./set-up.ts";
import type { WarmStarts } from "./warm-starts.ts";

/** A cold clone would fail in the same way. */
const NO_FAULT_OF_THE_DISK: readonly ErrorCode[] = [
  "repository_not_found",
  "ref_not_found",
  "credential_refused",
  "egress_denied",
  "limit_exceeded",
];

type Needs = Pick<Services, "machine" | "record"> & {
  readonly checkouts: Checkouts;
  readonly clones: Clones;
  readonly installs: Installs;
  readonly warmStarts: WarmStarts;
};

/** Gives a sandbox that has never run its first checkout, from a warm start if one will do. */
export async function provision(needs: Needs, source: RepositorySource): Promise<void> {
  const { machine, record, warmStarts } = needs;
  const warm = source.warmStart ? await warmStarts.borrow(source) : undefined;
  try {
    await provisionFrom(warm, needs, source);
  } catch (error) {
    if (!warm || !(error instanceof PaddockError) || NO_FAULT_OF_THE_DISK.includes(error.code)) throw error;
    logInfo("a warm start was passed over", { sandbox: record.value.id, code: error.code });
    await machine.startOver();
    await provisionFrom(undefined, needs, source);
  }
}

async function provisionFrom(warm: WarmStart | undefined, needs: Needs, source: RepositorySource): Promise<void> {
  const { machine, checkouts, clones, installs, warmStarts } = needs;
  const key = await warmStarts.keyOf(source);
  const { bootId, savedAt } = await machine.use(async () => ({ bootId: machine.bootId(), ...machine.status() }));
  const isBlank = savedAt === undefined;
  // Counts its calls, and so shows whether anything else has been launched.
  const tool = new GitTool(machine);

  async function mayRead(url: string): Promise<boolean> {
    if (!warm) return isBlank && (await machine.use(launchesIn)) === tool.calls && machine.bootId() === bootId;
    // Install scripts have run on a warm disk, so what it says of `.gitmodules` is not believed.
    if (warm.readable.includes(url)) return true;
    throw new PaddockError("conflict", "The repository has a submodule that the warm start lacks.");
  }
  const isWarm = warm !== undefined;
  const { fields, merged } = await clones.make({ ...source, path: WORKSPACE, tool, reuse: isWarm, mayRead });

  const isSaved = isWarm && warm.base === fields.base && warm.branch === fields.branch;
  checkouts.add({
    ...entryOf({ ...fields, warmStart: isWarm }, source.install),
    ...(isSaved && { since: 0 }),
    finished: warm?.fingerprint ? { fingerprint: warm.fingerprint, since: 0 } : undefined,
  });
  if (isWarm) await machine.use((daemon) => noteSetUp(daemon, checkouts, WORKSPACE, { sinceBoot: true }));
  await installs.start(WORKSPACE, tool);

  const started = checkouts.require(WORKSPACE);
  const { status, process } = started.checkout.install ?? {};
  const isNews = isWarm ? process !== undefined : isBlank;
  if (source.warmStart && isNews && status !== "failed") {
    const shared = merged && (warm?.shared ?? true);
    warmStarts.nominate({ key, ref: source.ref ?? "", shared, bootId, launches: tool.calls + (process ? 1 : 0) });
  }
  if (status === "none" && (await warmStarts.leave(started))) return;
  if (!isSaved) await saveNow(needs);
}
