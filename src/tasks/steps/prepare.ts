import { unlessMissing } from "../../objects/calls.ts";
import type { Checkout } from "../../protocol/api/repository.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { sha256Hex } from "../../protocol/ids.ts";
import { isWithin } from "../../protocol/paths.ts";
import { TASK_LABEL } from "../../protocol/tasks/task.ts";
import type { StepResults } from "../machine/facts.ts";
import type { Base } from "../machine/state.ts";
import type { AwakeSandbox, StepServices } from "../sandboxes.ts";
import { StepFailure, type StepRun } from "../services.ts";
import type { TaskSpec } from "../spec.ts";
import { requireCheckProgram } from "./check-program.ts";
import { requireNoCrash } from "./clean-fork.ts";
import { takeDefaultCheck } from "./environment.ts";

// The base is made in the first try's sandbox, which then goes on as that try. So a task keeps its place at the quota.

export async function prepare(services: StepServices, run: StepRun<"prepare">): Promise<StepResults["prepare"]> {
  const { spec, registry, upload } = services;
  const key = await sharingKeyOf(spec());
  const { id, source } = spec();
  if (source.upload) await upload.complete(run.signal);
  const { environment } = spec().sandbox;
  // The set-up command and the services must wait for an upload's files.
  const beforeUpload =
    source.upload && environment ? { ...environment, setup: undefined, services: undefined } : environment;
  const afresh = { repo: source.repo, from: source.checkpoint, environment: beforeUpload };
  let shared: Base | undefined;
  // Looked for only once it is this task's turn, as those ahead of it may have made one meanwhile.
  let sandbox = await services.sandboxes.create(run, "try-0", async () => {
    shared = key === undefined ? undefined : await findSharedBase(services, key);
    return shared ? { from: shared.checkpoint } : afresh;
  });
  if (shared) {
    if (await isCurrent(sandbox, shared)) {
      await requireEnvironment(services, run, sandbox);
      return { base: shared };
    }
    sandbox = await services.sandboxes.create(run, "try-0", async () => afresh);
  }

  const { cwd, checkouts } = sandbox.record;
  const known = checkouts.findLast(({ path }) => isWithin(cwd, path));
  const checkout =
    known ?? (await (source.upload ? unpack(services, run, sandbox) : sandbox.registerCheckout({ path: cwd })));
  takeDefaultCheck(services, (await sandbox.getEnvironment()).resolved.check);
  // The caller has seen that install fail, and handed the sandbox over all the same. Only a check cannot do without it.
  const isLeftFailed = !source.repo && !spec().check && known?.install?.status === "failed";
  const blocked = isLeftFailed ? undefined : await install(services, run, sandbox, checkout);
  if (blocked) return blocked;
  await requireEnvironment(services, run, sandbox);

  const { path, branch, url, base: commit } = checkout;
  if (!commit) throw new StepFailure("setup_failed", `The repository in ${path} has no commit to start from.`);
  const { id: checkpoint } = await sandbox.createCheckpoint({
    name: `base of task ${id}`,
    metadata: { [TASK_LABEL]: id },
  });
  const base: Base = { checkpoint, path, commit, branch, url };
  const isShared = key !== undefined && (await isComplete(sandbox));
  await registry.taskBases.hold(id, checkpoint, isShared ? { key, base: JSON.stringify(base) } : undefined);
  return { base };
}

/** A base that lacks a tool or part of its install is not shared, as the next task's own attempt may succeed. */
async function isComplete(sandbox: AwakeSandbox): Promise<boolean> {
  const [{ checkouts }, { leftOut }] = await Promise.all([sandbox.get(), sandbox.getEnvironment()]);
  return !leftOut && !checkouts.some(({ install }) => install?.incomplete);
}

async function unpack({ upload, spec }: StepServices, { signal }: StepRun, sandbox: AwakeSandbox): Promise<Checkout> {
  const { environment } = spec().sandbox;
  if (environment) await sandbox.update({ environment });
  const checkout = await upload.unpack(sandbox, signal);
  // A crash between two archives would have taken back the first.
  await requireNoCrash(sandbox);
  return checkout;
}

/** Tasks share a base if they would make the same one. */
async function sharingKeyOf({ source: { repo }, sandbox }: TaskSpec): Promise<string | undefined> {
  const { labels: _, ...settings } = sandbox;
  return repo?.warmStart ? sha256Hex(JSON.stringify([repo, settings])) : undefined;
}

/** An earlier task's base, unless its owner has deleted that. */
async function findSharedBase({ spec, registry, paddock }: StepServices, key: string): Promise<Base | undefined> {
  const offered = await registry.taskBases.borrow(spec().id, key);
  const base: Base | undefined = offered && JSON.parse(offered);
  return base?.branch && base.checkpoint && (await unlessMissing(paddock.getCheckpoint({ id: base.checkpoint })))
    ? base
    : undefined;
}

/** Whether the branch is still where it was. The fetch also proves that the token still works. */
async function isCurrent(sandbox: AwakeSandbox, { path, branch = "", commit }: Base): Promise<boolean> {
  return (await sandbox.gitFetch({ path, branch })).commit === commit;
}

/** So that no token is spent where a package, a service or the check's program is missing. */
async function requireEnvironment(services: StepServices, { signal }: StepRun, sandbox: AwakeSandbox): Promise<void> {
  takeDefaultCheck(services, (await sandbox.prepareEnvironment({}, { signal })).resolved.check);
  await requireCheckProgram(services.spec(), sandbox);
}

async function install(
  { sandboxes, records, spec, emit }: StepServices,
  { signal }: StepRun,
  sandbox: AwakeSandbox,
  { path }: Checkout,
): Promise<StepResults["prepare"] | undefined> {
  const ended = await sandbox.installDependencies({ path, unlessTurnedOff: true, wait: true }, { signal });
  const { status, reason, untrustedOutput = "" } = ended;
  if (status === "pending") throw new PaddockError("interrupted", "The container stopped during the install.");
  // A folder is often unfinished work, which the agent may be there to mend.
  if (status !== "failed" || (spec().source.upload && !spec().check)) {
    if (status !== "none") emit({ type: "task.installed", install: ended });
    return undefined;
  }
  await sandboxes.meter("try-0");
  const denied = (await sandbox.audit({ decision: "denied" })).items.map(({ host }) => host);
  const hosts = records.hosts("denied").filter((host) => denied.includes(host));
  const cause = `The dependencies could not be installed. ${reason ?? ""}`.trim();
  if (hosts.length === 0) {
    const way = "Mend the install, or turn it off with `install: false`.";
    throw new StepFailure("setup_failed", `${cause} ${way}\n\n${untrustedOutput}`.trim());
  }
  const way = `It was denied ${hosts.join(", ")}. Allow what it needs, and the task goes on.`;
  return { blocked: { code: "egress_denied", reason: `${cause} ${way}\n\n${untrustedOutput}`.trim() } };
}
