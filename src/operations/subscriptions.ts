import { LRUCache } from "lru-cache";
import { carriedRules } from "../policy/carried-rules.ts";
import type { RuleBook } from "../policy/rule.ts";
import { reasonToKeepOut, rulesForUsers, userOf } from "../policy/subscriptions.ts";
import type { sandboxRoutes } from "../protocol/api/index.ts";
import { PaddockError } from "../protocol/errors.ts";
import type { Task } from "../protocol/tasks/task.ts";
import { loadRuleBook } from "../registry/rule-book.ts";
import { actorOf } from "./authority.ts";
import type { Context, SandboxContext, UseCase } from "./operation.ts";

// Any program in a sandbox can call its model, and egress cannot tell who started it. So the check is made here, on the
// way in: a sandbox or a task that a personal subscription serves takes work from nobody else.

/** The changes that put none of the caller's code or words into a sandbox. Anyone may stop work, or copy it. */
const OPEN_TO_ALL = new Set<string>([
  "sleep",
  "wake",
  "delete",
  "cancelTurn",
  "stopTask",
  "killProcess",
  "deleteTerminal",
  "createCheckpoint",
  "revokePreview",
  "disallowHosts",
  "listModels",
  "waitForPort",
] satisfies (keyof typeof sandboxRoutes)[]);

/** A sandbox never forgets a user, so only each user's first call costs a request to it. */
const admitted = new LRUCache<string, true>({ max: 10_000 });

/** The owner's rules, as they are for work that the caller starts. */
export async function rulesForCaller(context: Context): Promise<RuleBook> {
  const { principal } = context;
  return rulesForUsers(await loadRuleBook(context, principal.owner), [userOf(actorOf(principal))]);
}

/** Makes the caller one of the sandbox's users, unless the call only reads it or stops it. */
export async function joinSandbox(context: SandboxContext, { name, operation }: UseCase): Promise<void> {
  if (operation.role === "viewer" || OPEN_TO_ALL.has(name)) return;
  const user = userOf(actorOf(context.principal));
  const key = `${context.sandboxId} ${user}`;
  if (admitted.has(key)) return;
  await context.sandbox.egress.admitUser(user);
  admitted.set(key, true);
}

/** Refuses at once what the task's sandbox would refuse later, and the changes that never reach a sandbox as the caller's. */
export async function joinTask(context: Context, { createdBy, egress }: Task): Promise<void> {
  const [user, creator] = [userOf(actorOf(context.principal)), userOf(createdBy)];
  if (user === creator) return;
  const book = rulesForUsers(await loadRuleBook(context, context.principal.owner), [creator]);
  const reason = reasonToKeepOut(user, carriedRules(book, egress, []));
  if (reason) throw new PaddockError("forbidden", `${reason} Start a task of your own from this one's branch.`);
}
