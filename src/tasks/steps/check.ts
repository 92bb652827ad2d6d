import { PaddockError } from "../../protocol/errors.ts";
import { limits } from "../../protocol/limits/index.ts";
import { baseOf, type Job, StepFailure } from "../job.ts";
import type { Results } from "../machine/facts.ts";
import { tryAt } from "../machine/rounds.ts";
import type { Check } from "../machine/state.ts";
import { testCountsIn } from "../review/test-counts.ts";
import type { Awake, StepServices } from "../sandboxes.ts";
import { inCleanFork } from "./clean-fork.ts";
import { applyAdditions, setupFailureOf } from "./environment.ts";
import { reviewChanges } from "./review.ts";
import { applyRevision } from "./workspace.ts";

export function baseline(services: StepServices, job: Job<"baseline">): Promise<Results["baseline"]> {
  return inCleanFork(services, job, async (fork) => ({ check: await runCheck(services, job, fork) }));
}

export function check(services: StepServices, job: Job<"check">): Promise<Results["check"]> {
  const state = services.state();
  const { path } = baseOf(state);
  const { latest: revision } = tryAt(state, job.step.try);
  if (!revision) throw new Error("A check was started with no revision.");

  return inCleanFork(services, job, async (fork) => {
    await applyRevision(services, fork, revision);
    // Both come before the install, which is the first thing to run any of the agent's code.
    const { review } = await reviewChanges(services, fork, {
      revision: revision.id,
      path,
      base: revision.lineage.base,
    });
    const tree = await commitForCheck(fork, path);

    const startedAt = Date.now();
    const failure = await setupFailureOf(applyAdditions(fork, revision, job.signal));
    if (failure)
      return { check: await record(services, job, { exitCode: null, output: failure, startedAt }), review, tree };
    const install = await fork.installDependencies({ path, unlessTurnedOff: true, wait: true }, { signal: job.signal });
    if (install.status !== "failed") return { check: await runCheck(services, job, fork), review, tree };
    const output = `The dependencies could not be installed. ${install.reason ?? ""}\n${install.untrustedOutput ?? ""}`;
    return { check: await record(services, job, { exitCode: null, output, startedAt }), review, tree };
  });
}

/** The id of the tree. Work that no commit can hold, as in a submodule, can still be checked and read as a diff. */
async function commitForCheck(fork: Awake, path: string): Promise<string | undefined> {
  try {
    // The agent's code is about to run here, and must find no signed commit to make off with.
    const { tree } = await fork.gitCommit({ path, message: "The changes under check", skipHooks: true, sign: false });
    return tree ?? undefined;
  } catch (error) {
    const code = PaddockError.from(error)?.code;
    if (code === "conflict" || code === "unsupported") return undefined;
    throw error;
  }
}

async function runCheck(services: StepServices, job: Job, fork: Awake): Promise<Check> {
  const { check: settings } = services.spec();
  if (!settings) throw new StepFailure("check_not_found", "This task has no check.");
  const { command, timeoutMs } = settings;
  const startedAt = Date.now();
  const failure = await setupFailureOf(fork.prepareEnvironment({}, { signal: job.signal }));
  if (failure) return record(services, job, { exitCode: null, output: failure, startedAt });
  const request = {
    command: `exec 2>&1\n${command}`,
    env: { CI: "true" },
    timeoutMs,
    maxOutputBytes: limits.checkOutputBytes,
  };
  const { outcome, exitCode, stdout, stderr } = await fork.exec(request, { signal: job.signal });
  const note = outcome === "timed_out" ? `\nThe check was stopped after ${timeoutMs} ms.\n` : "";
  return record(services, job, { exitCode, output: stdout + stderr + note, startedAt });
}

async function record(
  { files, records }: StepServices,
  { step: { id } }: Job,
  { exitCode, output, startedAt }: { exitCode: number | null; output: string; startedAt: number },
): Promise<Check> {
  const durationMs = Date.now() - startedAt;
  await files.put(`${id}.output`, output);
  records.setNote("output", id, output.slice(-limits.checkTailBytes).toWellFormed());
  return { id, passed: exitCode === 0, exitCode, durationMs, tests: testCountsIn(output) };
}
