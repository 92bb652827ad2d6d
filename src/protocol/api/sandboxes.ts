import * as z from "zod";
import { actor } from "../actor.ts";
import { environmentSettings } from "../environment/environment.ts";
import { env, id, labels, name, nothing, page, paging, timestamp, workspaceFolder } from "../fields.ts";
import { limits } from "../limits/index.ts";
import type { Routes } from "../route.ts";
import { egressDetails, egressSettings } from "./egress.ts";
import { pushSettings } from "./git.ts";
import { repositoryDetails, repositorySource } from "./repository.ts";
import { containerMs } from "./usage.ts";

const instance = z.union([
  z.enum(["lite", "standard-1", "standard-2", "standard-3", "standard-4"]),
  z
    .strictObject({
      vcpu: z.number().min(1).max(4),
      memoryMib: z
        .int()
        .min(1024)
        .max(12 * 1024),
      diskMb: z.int().min(2000).max(20_000),
    })
    .refine(({ vcpu, memoryMib }) => memoryMib >= 3072 * vcpu, "needs at least 3072 MiB of memory for each vCPU"),
]);

const autosave = z.boolean().optional().describe("If false, it is saved only for a sleep, a checkpoint or a clone.");

const environment = environmentSettings.optional().describe("As in `paddock.json`, and wins over that.");

/** What a caller may choose for a sandbox, and what a fork inherits. */
export const sandboxSettings = z.strictObject({
  image: name.describe("One of the deployment's named images. A change applies at the next wake."),
  instance: instance.describe("A change applies at the next wake."),
  cwd: workspaceFolder.describe("Where commands and sessions start unless they name a folder."),
  env,
  environment,
  labels,
  idleTimeoutMs: z.int().min(limits.minIdleTimeoutMs).max(limits.maxIdleTimeoutMs),
  autosave,
  ...egressSettings,
  ...pushSettings,
});
export type Settings = z.output<typeof sandboxSettings>;

export const lifetimeMs = z
  .int()
  .min(1000)
  .max(limits.maxLifetimeMs)
  .describe("Deletes the sandbox this long from now.");

export const sandboxState = z.enum(["starting", "running", "saving", "sleeping", "failed"]);
export type SandboxState = z.infer<typeof sandboxState>;

export const rollback = z.object({
  at: timestamp,
  to: timestamp.describe("The moment that the workspace went back to."),
  cause: z.string(),
});
export type Rollback = z.infer<typeof rollback>;

const machineStatus = z.object({
  state: sandboxState,
  failure: z.string().optional().describe("Why the sandbox is `failed`. The next wake tries again."),
  savedAt: timestamp.optional().describe("All that was written before this moment is safe."),
  lastSave: z
    .object({
      at: timestamp,
      bytes: z.int().describe("What it sent to R2. It is 0 if nothing had changed."),
      durationMs: z.int(),
    })
    .optional()
    .describe("The last save that this sandbox made, and what it cost."),
  saveFailure: z.object({ at: timestamp, message: z.string(), attempts: z.int() }).optional(),
  lastRollback: rollback.optional(),
  country: z
    .string()
    .optional()
    .describe("Where its container runs, as two letters, while it does. Not known locally."),
});
export type MachineStatus = z.infer<typeof machineStatus>;

const summary = z
  .object({
    id,
    name,
    ...machineStatus.shape,
    image: name,
    instance,
    labels,
    idleTimeoutMs: z.int(),
    createdAt: timestamp,
    createdBy: actor.optional().describe("For a task's sandbox, who asked for the task. Absent if 0.1.0 made it."),
    repo: z.object({ url: z.string() }).optional().describe("Of its first checkout that has one."),
    usage: egressDetails.usage.optional(),
    expiresAt: timestamp.optional(),
    from: id.optional().describe("The checkpoint that it was created from."),
    waitingRequests: z
      .int()
      .optional()
      .describe("How many of its agents' permissions and questions wait for an answer."),
  })
  .meta({ id: "SandboxSummary" });
export type SandboxSummary = z.infer<typeof summary>;

const details = summary
  .extend({
    cwd: z.string(),
    env,
    environment,
    autosave,
    ...egressSettings,
    ...egressDetails,
    containerMs,
    ...pushSettings,
    ...repositoryDetails,
  })
  .meta({ id: "Sandbox" });
export type SandboxDetails = z.infer<typeof details>;

export const defaultsOf = repositorySource.shape.url
  .optional()
  .describe("In place of `repo`, as for files that are uploaded: the repository whose defaults in the policy apply.");

const creation = sandboxSettings.partial().extend({
  name: name.optional().describe("Unique among the owner's sandboxes. The id, unless given."),
  lifetimeMs: lifetimeMs.optional(),
  repo: repositorySource.optional(),
  defaultsOf,
  from: id.optional().describe("A checkpoint to start from. Its settings hold unless given here."),
});
export type SandboxCreation = z.output<typeof creation>;

const changes = sandboxSettings
  .partial()
  .extend({ name: name.optional(), lifetimeMs: lifetimeMs.nullable().optional() });
export type SandboxChanges = z.output<typeof changes>;

export const labelFilter = z
  .array(z.string().regex(/^[^=]+=/, "must be key=value"))
  .max(limits.labels)
  .default([])
  .describe("`key=value`. Repeat it to ask for several.");

export const mineFilter = z.boolean().optional().describe("Only those that the caller made, or asked for.");

const filter = z.strictObject({
  state: sandboxState.optional(),
  label: labelFilter,
  mine: mineFilter,
  ...paging,
});
export type SandboxFilter = z.output<typeof filter>;

export const sandboxCollectionRoutes = {
  createSandbox: {
    method: "POST",
    path: "/v1/sandboxes",
    summary: "Create a sandbox and start it",
    status: 201,
    idempotent: true,
    input: creation,
    output: details,
  },
  listSandboxes: {
    method: "GET",
    path: "/v1/sandboxes",
    summary: "List sandboxes, newest first",
    input: filter,
    output: page(summary),
  },
  sleepAll: {
    method: "POST",
    path: "/v1/sleep-all",
    summary: "Save and stop every owner's running sandboxes, as before taking the platform down",
    input: z.strictObject({}),
    output: z.object({ slept: z.array(id), failed: z.array(z.object({ sandbox: id, message: z.string() })) }),
  },
} as const satisfies Routes;

const noInput = z.strictObject({});

export const lifecycleRoutes = {
  get: { method: "GET", path: "", summary: "Read a sandbox's record", input: noInput, output: details },
  update: { method: "PATCH", path: "", summary: "Change a sandbox's settings", input: changes, output: details },
  delete: {
    method: "DELETE",
    path: "",
    summary: "Delete a sandbox and its workspace",
    input: noInput,
    output: nothing,
  },
  sleep: {
    method: "POST",
    path: "/sleep",
    summary: "Save the workspace and stop the container, ending whatever runs",
    input: noInput,
    output: details,
  },
  wake: {
    method: "POST",
    path: "/wake",
    summary: "Start the container",
    input: z.strictObject({
      from: z
        .literal("backup")
        .optional()
        .describe("Restarts it from its backup, not its snapshot, after a save if it runs."),
    }),
    output: details,
  },
} as const satisfies Routes;
