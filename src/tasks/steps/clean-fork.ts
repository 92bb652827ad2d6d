import { carriedRules } from "../../policy/carried-rules.ts";
import { reachesProvider } from "../../policy/providers.ts";
import { PaddockError } from "../../protocol/errors.ts";
import type { AwakeSandbox, StepServices } from "../sandboxes.ts";
import { baseOf, type StepRun } from "../services.ts";

/** Runs `work` in a new fork of the base, which no agent has touched and which has no model's credential. */
export async function inCleanFork<T>(
  services: StepServices,
  run: StepRun,
  work: (fork: AwakeSandbox) => Promise<T>,
): Promise<T> {
  const { sandboxes, spec, state, ruleBook } = services;
  const { url } = baseOf(state());
  const { egress } = spec().sandbox;
  const rules = carriedRules(await ruleBook(), egress, url ? [{ url, push: true }] : [])
    .filter((rule) => !rule.hosts.some((host) => reachesProvider(host, rule)))
    .map(({ name }) => name);
  const role = `step-${run.step.id}` as const;
  const settings = {
    autosave: false,
    egress: { ...egress, rules, keepDefaults: false },
    agentPush: false,
    allowCiChanges: false,
  };
  try {
    const fork = await sandboxes.fork(run, role, settings);
    // One that reloads its files would run the diff's code before the commit is made.
    await fork.stopServices();
    return await work(fork).finally(() => requireNoCrash(fork));
  } finally {
    await sandboxes.delete(role);
  }
}

/** After a crash the fork is the base again, and a check of that must not pass for a check of the diff. */
export async function requireNoCrash(fork: AwakeSandbox): Promise<void> {
  if ((await fork.get()).lastRollback?.at === fork.record.lastRollback?.at) return;
  throw new PaddockError("interrupted", "A container was lost, with what had been put into it.");
}
