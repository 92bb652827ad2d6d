import { PaddockError } from "../../protocol/errors.ts";
import { limits } from "../../protocol/limits/index.ts";
import type { StepResults } from "../machine/facts.ts";
import { tryAt } from "../machine/rounds.ts";
import type { Check } from "../machine/state.ts";
import { testCountsIn } from "../review/test-counts.ts";
import type { AwakeSandbox, StepServices } from "../sandboxes.ts";
import { baseOf, StepFailure, type StepRun } from "../services.ts";
import { inCleanFork } from "./clean-fork.ts";
import { applyAdditions, setupFailureOf } from "./environment.ts";
import { reviewChanges } from "./review.ts";
import { applyRevision } from "./workspace.ts";

export function baseline(services: StepServices, run: StepRun<"baseline">): Promise<StepResults["baseline"]> {
  return inCleanFork(services, run, async (fork) => ({ check: await runCheck(services, run, fork) }));
}

export function check(services: StepServices, run: StepRun<"check">): Promise<StepResults["check"]> {
  const state = services.state();
  const { path } = baseOf(state);
  const { latest: revision } = tryAt(state, run.step.try);
  if (!revision) throw new Error("A check was started with no revision.");

  return inCleanFork(services, run, async (fork) => {
    await applyRevision(services, fork, revision);
    // Both come before the install, which is the first thing to run any of the agent's code.
    const { review } = await reviewChanges(services, fork, {
      revision: revision.id,
      path,
      base: revision.lineage.base,
    });
    const tree = await commitForCheck(fork, path);

    const startedAt = Date.now();
    const failure = await setupFailureOf(applyAdditions(fork, revision, run.signal));
    if (failure)
      return { check: await record(services, run, { exitCode: null, output: failure, startedAt }), review, tree };
    const install = await fork.installDependencies({ path, unlessTurnedOff: true, wait: true }, { signal: run.signal });
    if (install.status !== "failed") return { check: await runCheck(services, run, fork), review, tree };
    const output = `The dependencies could not be installed. ${install.reason ?? ""}\n${install.untrustedOutput ?? ""}`;
    return { check: await record(services, run, { exitCode: null, output, startedAt }), review, tree };
  });
}

/** The id of the tree. Work that no commit can hold, as in a submodule, can still be checked and read as a diff. */
async function commitForCheck(fork: AwakeSandbox, path: string): Promise<string | undefined> {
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

async function runCheck(services: StepServices, run: StepRun, fork: AwakeSandbox): Promise<Check> {
  const { check: settings } = services.spec();
  if (!settings) throw new StepFailure("check_not_found", "This task has no check.");
  const { command, timeoutMs } = settings;
  const startedAt = Date.now();
  const failure = await setupFailureOf(fork.prepareEnvironment({}, { signal: run.signal }));
  if (failure) return record(services, run, { exitCode: null, output: failure, startedAt });
  const request = {
    command: `exec 2>&1\n${command}`,
    env: { CI: "true" },
    timeoutMs,
    maxOutputBytes: limits.checkOutputBytes,
  };
  const { outcome, exitCode, stdout, stderr } = await fork.exec(request, { signal: run.signal });
  const note = outcome === "timed_out" ? `\nThe check was stopped after ${timeoutMs} ms.\n` : "";
  return record(services, run, { exitCode, output: stdout + stderr + note, startedAt });
}

async function record(
  { files, records }: StepServices,
  { step: { id } }: StepRun,
  { exitCode, output, startedAt }: { exitCode: number | null; output: string; startedAt: number },
): Promise<Check> {
  const durationMs = Date.now() - startedAt;
  await files.put(`${id}.output`, output);
  records.setNote("output", id, output.slice(-limits.checkTailBytes).toWellFormed());
  return { id, passed: exitCode === 0, exitCode, durationMs, tests: testCountsIn(output) };
}
