export type { Actor } from "../protocol/actor.ts";
export type { AgentName } from "../protocol/agents.ts";
export type { ActivityEntry } from "../protocol/api/activity.ts";
export type { AgentStatus } from "../protocol/api/agents.ts";
export type { Automation, AutomationRun } from "../protocol/api/automations.ts";
export type { Checkpoint } from "../protocol/api/checkpoints.ts";
export type { ExecResult, OutputChunk, OutputEvent, ProcessRecord } from "../protocol/api/commands.ts";
export type { Consent, ConsentRequest } from "../protocol/api/consent.ts";
export type { ChangedFile, DiffFile, DiffFileList } from "../protocol/api/diff-files.ts";
export type {
  AuditEntry,
  AuditPage,
  EgressRule,
  EgressSettings,
  RuleGrant,
  TokenCounts,
} from "../protocol/api/egress.ts";
export type { EnvironmentReport } from "../protocol/api/environment.ts";
export type { SandboxEvent } from "../protocol/api/events.ts";
export type { FileChange, FileEntry, SearchMatch } from "../protocol/api/files.ts";
export type { CommitResult, GitStatus, OpenForBranch, PullRequest, Pushed, RevisedList } from "../protocol/api/git.ts";
export type { GitHubConnection, GitHubDelivery, GitHubFinding, GitHubRepository } from "../protocol/api/github.ts";
export type { StartedLogin } from "../protocol/api/logins.ts";
export type { OverviewItem, OwnerOverview } from "../protocol/api/overview.ts";
export type { ExportManifest, OwnerDeletion } from "../protocol/api/owner-data.ts";
export type { Owner, Quota, Token } from "../protocol/api/owners.ts";
export type { Person } from "../protocol/api/people.ts";
export type { OwnerPolicy } from "../protocol/api/policy.ts";
export type { Preview } from "../protocol/api/previews.ts";
export type { LogPage } from "../protocol/api/processes.ts";
export type { ProviderStatus, StoredProvider } from "../protocol/api/providers.ts";
export type { Advisory, Checkout, Install } from "../protocol/api/repository.ts";
export type { Rollback, SandboxDetails, SandboxState, SandboxSummary } from "../protocol/api/sandboxes.ts";
export type { SecretKeyReport } from "../protocol/api/secret-key.ts";
export type { TranscriptPage } from "../protocol/api/sessions.ts";
export type { SigningKey } from "../protocol/api/signing-key.ts";
export type { TaskChangeList } from "../protocol/api/tasks.ts";
export type { TerminalNotice, TerminalRecord, TerminalTicket } from "../protocol/api/terminals.ts";
export type { Price, UsageReport, UsageRow } from "../protocol/api/usage.ts";
export type { Webhook, WebhookDelivery, WebhookEvent, WebhookWithSecret } from "../protocol/api/webhooks.ts";
export type { Budget } from "../protocol/cost.ts";
export { type ErrorCode, PaddockError } from "../protocol/errors.ts";
export type { Page } from "../protocol/fields.ts";
export type { Role } from "../protocol/roles.ts";
export type { OwnerRpc, PaddockRpc, SandboxRpc } from "../protocol/rpc.ts";
export type { TranscriptEntry } from "../protocol/sessions/events.ts";
export type { AgentRequest, Question } from "../protocol/sessions/request.ts";
export type { AgentModel, BackgroundTask, Session } from "../protocol/sessions/session.ts";
export type { Turn, Usage } from "../protocol/sessions/turn.ts";
export type { Artifact, ArtifactList } from "../protocol/tasks/artifacts.ts";
export type { TaskEvent, TaskTranscriptEntry } from "../protocol/tasks/events.ts";
export type {
  CheckResult,
  Delivery,
  Flag,
  Task,
  TaskCode,
  TaskStatus,
  TaskSummary,
  TaskTry,
} from "../protocol/tasks/task.ts";
export { hasSettled } from "../protocol/tasks/task.ts";
export { createClient, type PaddockClient, type SandboxClient } from "./client.ts";
export { eventsOf } from "./events.ts";
export { itemsOf } from "./pages.ts";
export type * from "./results.ts";
export { type SandboxExecOptions, type ShellOptions, type ShellResult, sandboxExec } from "./sandbox-exec.ts";
export { sandboxName } from "./sandbox-name.ts";
export type { SocketAddress } from "./terminal-address.ts";
export type { CallOptions, ClientOptions } from "./transport.ts";
