import { logInfo } from "../../objects/log.ts";
import type { RepositorySource, Verdict } from "../../protocol/api/repository.ts";
import { type ErrorCode, messageOf, PaddockError } from "../../protocol/errors.ts";
import { WORKSPACE } from "../../protocol/fields.ts";
import type { WarmStart } from "../../registry/warm-starts.ts";
import type { Services } from "../services.ts";
import { type Checkouts, entryOf } from "./checkouts.ts";
import type { Clones } from "./clones.ts";
import type { CheckoutEnvironment } from "./environment.ts";
import { GitTool, launchesIn } from "./git-tool.ts";
import type { Installs } from "./installs.ts";
import { noteSetUp } from "./set-up.ts";
import type { WarmStarts } from "./warm-starts.ts";

/** A cold clone would fail in the same way. */
const NOT_CAUSED_BY_A_WARM_START: readonly ErrorCode[] = [
  "repository_not_found",
  "ref_not_found",
  "credential_refused",
  "egress_denied",
  "limit_exceeded",
  "repository_moved",
  "rate_limited",
];

type Needs = Pick<Services, "machine" | "record"> & {
  readonly checkouts: Checkouts;
  readonly clones: Clones;
  readonly environment: CheckoutEnvironment;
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
    if (!warm || !(error instanceof PaddockError) || NOT_CAUSED_BY_A_WARM_START.includes(error.code)) throw error;
    logInfo("a warm start was passed over", { sandbox: record.value.id, code: error.code });
    await machine.startOver();
    await provisionFrom(undefined, needs, source);
  }
}

async function provisionFrom(warm: WarmStart | undefined, needs: Needs, source: RepositorySource): Promise<void> {
  const { machine, checkouts, clones, environment, installs, warmStarts } = needs;
  const key = await warmStarts.keyOf(source);
  const { bootId, savedAt } = await machine.use(async () => ({ bootId: machine.bootId(), ...machine.status() }));
  const isBlank = savedAt === undefined;
  // Counts its calls, and so shows whether anything else has been launched.
  const tool = new GitTool(machine);

  const isUntouched = async (): Promise<boolean> =>
    isBlank && (await machine.use(launchesIn)) === tool.calls && machine.bootId() === bootId;

  async function mayRead(url: string): Promise<boolean> {
    if (!warm) return isUntouched();
    // Install scripts have run on a warm disk, so what it says of `.gitmodules` is not believed.
    if (warm.readable.includes(url)) return true;
    throw new PaddockError("conflict", "The repository has a submodule that the warm start lacks.");
  }
  const isWarm = warm !== undefined;
  const request = { ...source, path: WORKSPACE, tool, reuse: isWarm, mayRead };
  const { fields, merged, goModules } = await clones.make(request);

  const submoduleTrust = trustOf(merged || fields.branch !== undefined, isWarm || (await isUntouched()));
  const { trusted } = source;
  const found = await tool.call("readEnvironment", { path: WORKSPACE, base: fields.base, trusted });
  await environment.adopt({ ...found, path: WORKSPACE, trusted, commit: fields.base ?? undefined }, { warm });

  const isSaved = isWarm && warm.base === fields.base && warm.branch === fields.branch;
  checkouts.add({
    ...entryOf({ ...fields, warmStart: isWarm, submoduleTrust }, source.install),
    goModules,
    ...(isSaved && { since: 0 }),
    finished: warm?.fingerprint ? { fingerprint: warm.fingerprint, since: 0 } : undefined,
  });
  if (isWarm) await machine.use((daemon) => noteSetUp(daemon, checkouts, WORKSPACE, { sinceBoot: true }));
  await installs.start(WORKSPACE, tool);

  const { process } = checkouts.require(WORKSPACE).checkout.install ?? {};
  const isReady = await environment.build();

  const { status } = checkouts.require(WORKSPACE).checkout.install ?? {};
  const isCurrent = isWarm && process === undefined && !environment.hasChanged();
  if (!source.warmStart) warmStarts.decline("warmStart is false.");
  else if (isCurrent) warmStarts.decline("It started from one that is still up to date.");
  else if (!isWarm && !isBlank) warmStarts.decline("The sandbox had been used before the clone.");
  else if (status === "failed") warmStarts.decline("Its install failed.");
  else if (!isReady) warmStarts.decline("Its environment could not be built.");
  else {
    const shared = merged && (warm?.shared ?? true);
    warmStarts.nominate({ key, ref: source.ref ?? "", shared, bootId, launches: tool.calls + (process ? 1 : 0) });
    // An install that still runs leaves the warm start when it ends.
    const leave = (): Promise<boolean> => warmStarts.leave(checkouts.require(WORKSPACE));
    if (status !== "running" && (await environment.withoutServices(leave))) return;
  }
  if (isSaved && !environment.hasChanged()) return;
  await machine.saveChanges().catch((error: unknown) => {
    const cause = machine.status().saveFailure?.message ?? messageOf(error);
    throw new PaddockError("unavailable", `The clone could not be saved, so no sandbox was created: ${cause}`, {
      cause: error,
    });
  });
}

function trustOf(isAccepted: boolean, isUntouched: boolean): Verdict {
  if (!isAccepted) return { applies: false, reason: "Its commit is no branch's, nor in the default branch's history." };
  if (!isUntouched)
    return { applies: false, reason: "Something else ran during the clone, and could have falsified .gitmodules." };
  return {
    applies: true,
    reason: "Its commit is one that the repository has accepted, and nothing else ran during the clone.",
  };
}
