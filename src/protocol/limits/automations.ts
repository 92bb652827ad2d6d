import { HOUR_MS, KIB, MIB, SECOND_MS } from "./units.ts";

export const automationLimits = {
  /** Automations of one owner. */
  automations: 100,
  /** An automation's `task`, as JSON. */
  automationTaskBytes: 256 * KIB,
  /** Runs that stay listed for one automation, and the most that `caps.tasksPerDay` may be. */
  automationRuns: 1000,
  /** Tasks that an automation starts in 24 hours, unless `caps.tasksPerDay` says otherwise. */
  defaultTasksPerDay: 20,
  /** Tokens that an automation's tasks spend in 24 hours, unless `caps.tokensPerDay` says otherwise. */
  defaultTokensPerDay: 500_000_000,
  /** How often red CI goes back to one task, unless `caps.ciFixes` says otherwise. */
  defaultCiFixes: 3,
  /** Failed checks of one commit that the agent is told of. */
  ciFailures: 5,
  /** The end of a failed check's log, which the agent is given. */
  ciLogTailChars: 16 * KIB,
  /** The body of one delivery from GitHub. */
  gitHubDeliveryBytes: 5 * MIB,
  /** Deliveries from GitHub that stay listed with each status, and that may be pending. */
  gitHubDeliveries: 2000,
  /** How often a delivery, or a comment, is tried while GitHub or Paddock is unavailable. */
  gitHubAttempts: 8,
  /** How long GitHub has to answer one call. */
  gitHubReplyMs: 30 * SECOND_MS,
  /** Items read from one of GitHub's lists, such as an issue's comments or a repository's branches. */
  gitHubListItems: 1000,
  /** The comments in one prompt. The oldest are left out first. */
  gitHubCommentsChars: 64 * KIB,
  /** How long a link that makes a GitHub App works. */
  gitHubSetUpMs: HOUR_MS,
} as const;
