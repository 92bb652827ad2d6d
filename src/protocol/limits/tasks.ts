import { DAY_MS, HOUR_MS, KIB, MIB, MINUTE_MS } from "./units.ts";

export const taskLimits = {
  /** Tasks of one owner. */
  tasksPerOwner: 10_000,
  /** Tasks in one sandbox, beyond which its own tokens can start no more. */
  tasksPerSandboxTokens: 1000,
  /** The files uploaded to one task. */
  uploadBytes: 8192 * MIB,
  /** The tar streams in which they come. */
  uploadArchives: 1000,
  /** How long a task waits for more of its upload. */
  uploadPauseMs: 30 * MINUTE_MS,
  /** Tries of one task. */
  tries: 10,
  /** How often a failure goes back to the agent, unless `check.fixes` says otherwise. */
  defaultFixes: 2,
  /** The most that `check.fixes` may be. */
  fixes: 10,
  /** A check's time, unless `check.timeoutMs` says otherwise. */
  defaultCheckMs: 30 * MINUTE_MS,
  /** The output kept of one check: its start and its end. */
  checkOutputBytes: MIB,
  /** The end of that output, which the task's record shows and the agent is given. */
  checkTailBytes: 8 * KIB,
  /** Checks kept for one try. The oldest go first. */
  keptChecks: 20,
  /** Flags shown for one diff. */
  flags: 50,
  /** Hosts that a task's record lists as reached, and as blocked. */
  taskHosts: 100,
  /** Prompts of one task: the first, and its follow-ups. */
  taskMessages: 200,
  /** A task's diff. */
  taskDiffBytes: 256 * MIB,
  /** Files from `/artifacts` that one try keeps. The newest stay. */
  artifacts: 200,
  /** One of them. */
  artifactBytes: 32 * MIB,
  /** All of them together. */
  artifactsBytes: 256 * MIB,
  /** The path of one. */
  artifactPathBytes: 512,
  /** The start of one that the console shows as text. */
  artifactPreviewBytes: 64 * KIB,
  /** An image that an MCP tool returns. */
  toolImageBytes: 3 * MIB,
  /** The most that a task's `timeoutMs` may be. */
  taskMs: 30 * DAY_MS,
  /** How often one prompt is taken up again after the container was lost or put to sleep. */
  resumptions: 5,
  /** How often one delivery takes in a branch that has moved. */
  catchUps: 5,
  /** The latest pushes by other people that a diff is flagged for undoing. */
  watchedPushes: 5,
  /** How long the base of one task serves later tasks that start from the same commit with the same settings. */
  sharedBaseMs: 24 * HOUR_MS,
  /** How long a task keeps its sandbox once it has settled. Its record, transcript and diff stay. */
  taskSandboxMs: 7 * DAY_MS,
} as const;
