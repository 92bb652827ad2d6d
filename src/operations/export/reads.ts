import type { paddockRoutes, sandboxRoutes } from "../../protocol/api/index.ts";
import type { Routes } from "../../protocol/route.ts";

/**
 * What an export does with each GET route. The compiler asks for a row, so that no new feature is forgotten:
 * - a file's name: the route needs no input, and its reply goes there. A `.jsonl` file has a list's items, from all pages.
 * - `walked`: it needs an id or is not JSON, so `contents.ts` calls it.
 * - `nothing new`: another route has the same, or it reads nothing that the owner stores.
 */
type Reads<All extends Routes> = Record<
  { [Name in keyof All]: All[Name]["method"] extends "GET" ? Name : never }[keyof All],
  `${string}.json` | `${string}.jsonl` | "walked" | "nothing new"
>;

export const OWNER_READS: Reads<typeof paddockRoutes> = {
  whoAmI: "owner.json",
  listPeople: "people.jsonl",
  listTokens: "tokens.jsonl",
  getPolicy: "policy.json",
  listEgressRules: "rules.jsonl",
  getSigningKey: "signing-key.json",
  getGitHub: "github.json",
  listGitHubDeliveries: "github-deliveries.jsonl",
  listActivity: "activity.jsonl",
  listPrices: "prices.jsonl",

  getUsage: "walked",
  listEgressGrants: "walked",
  listWebhooks: "walked",
  listWebhookDeliveries: "walked",
  listAutomations: "walked",
  listAutomationRuns: "walked",
  listSandboxes: "walked",
  listAllCheckpoints: "walked",
  listTasks: "walked",
  getTask: "walked",
  taskEvents: "walked",
  taskDiff: "walked",
  readTaskTranscript: "walked",
  readCheckOutput: "walked",
  listArtifacts: "walked",
  readArtifact: "walked",

  getEgressRule: "nothing new",
  getPrice: "nothing new",
  getConsentRequest: "nothing new",
  listOwnerAgents: "nothing new",
  listProviders: "nothing new",
  getWebhook: "nothing new",
  getAutomation: "nothing new",
  getCheckpoint: "nothing new",
  listTaskChanges: "nothing new",
  readTaskChange: "nothing new",
  checkGitHub: "nothing new",
  listGitHubRepositories: "nothing new",
  listGitHubBranches: "nothing new",
  listOwners: "nothing new",
  listSnapshots: "nothing new",
  checkSecretKey: "nothing new",
  getOverview: "nothing new",
  getOwnerDeletion: "nothing new",
  exportOwner: "nothing new",
};

export const SANDBOX_READS: Reads<typeof sandboxRoutes> = {
  get: "sandbox.json",
  getEnvironment: "environment.json",
  audit: "audit.jsonl",

  events: "walked",
  listCheckouts: "walked",
  diff: "walked",
  listSessions: "walked",
  listTurns: "walked",
  readTranscript: "walked",
  listProcesses: "walked",
  readProcessLogs: "walked",

  // The files themselves come from the sandbox's save.
  readFile: "nothing new",
  statFile: "nothing new",
  listFiles: "nothing new",
  searchFiles: "nothing new",
  watchFiles: "nothing new",
  downloadFolder: "nothing new",
  listDiffFiles: "nothing new",
  readDiffFile: "nothing new",
  gitStatus: "nothing new",
  listPullRequests: "nothing new",
  listCheckpoints: "nothing new",
  getProcess: "nothing new",
  waitForProcess: "nothing new",
  followProcessLogs: "nothing new",
  listAgents: "nothing new",
  getSession: "nothing new",
  getTurn: "nothing new",
  listRequests: "nothing new",
  listModels: "nothing new",
  listTasks: "nothing new",
  // The events tell of each preview, and a list would hold their tokens.
  listPreviews: "nothing new",
  listTerminals: "nothing new",
  attachTerminal: "nothing new",
};
