import * as z from "zod";
import { actor } from "../actor.ts";
import { id, page, paging, timestamp } from "../fields.ts";
import type { Routes } from "../route.ts";
import { egressDetails } from "./egress.ts";

const via = z
  .enum(["http", "rpc", "mcp", "trigger", "task", "paddock"])
  .describe("How the call came. With `task`, a task made it for the actor who asked for that task.");
export type Via = z.infer<typeof via>;

/** What people and their programs did, without the many steps that a task takes for them. */
export const OUTSIDE_TASKS: Via[] = via.options.filter((each) => each !== "task");

export const activityOutcome = z.enum(["started", "done", "refused", "failed"]);

const hostCount = z.object({
  host: z.string().describe("`*` stands for the hosts that are not counted apart."),
  decision: z.enum(["allowed", "denied"]),
  requests: z.int(),
});
export type HostCount = z.infer<typeof hostCount>;

const entry = z
  .object({
    id,
    at: timestamp.describe("When the call began."),
    actor,
    via,
    operation: z
      .string()
      .describe("Its name in this document, or else such as `signIn`, `sandboxEnded` or an MCP tool's."),
    sandbox: id.optional(),
    sandboxName: z.string().optional(),
    task: id.optional(),
    summary: z.string(),
    outcome: activityOutcome.describe("It stays `started` if the caller left before the reply."),
    code: z.string().optional().describe("The error's code, if it was refused or failed."),
    count: z.int().optional().describe("Present if it stands for this many calls of one day. `at` is the first."),
    usage: egressDetails.usage.optional().describe("In a sandbox's last entry: all that it used."),
    hosts: z.array(hostCount).optional().describe("In a sandbox's last entry: where its requests went."),
  })
  .meta({ id: "ActivityEntry" });
export type ActivityEntry = z.infer<typeof entry>;

export function describeEntry({ summary, operation, count, code }: ActivityEntry): string {
  return `${summary}${count ? `: ${operation} × ${count}` : ""}${code ? ` (${code})` : ""}`;
}

const moment = z.union([z.iso.datetime({ offset: true }), z.iso.date()], {
  error: "must be a date or a time, such as 2026-05-01 or 2026-05-01T09:00:00Z",
});

const filter = z.strictObject({
  sandbox: id.optional().describe("Its id or name. It may have been deleted."),
  task: id.optional(),
  person: z.string().trim().min(1).max(320).optional(),
  token: z.string().min(1).max(2048).optional().describe("Its id."),
  operation: id.optional(),
  outcome: activityOutcome.optional(),
  via: z.array(via).max(via.options.length).default([]).describe("Repeat it to ask for any of several."),
  since: moment.optional(),
  until: moment.optional(),
  ...paging,
});
export type ActivityFilter = z.output<typeof filter>;

export const activityRoutes = {
  listActivity: {
    method: "GET",
    path: "/v1/activity",
    summary: "The trail of who did what, newest first",
    input: filter,
    output: page(entry),
  },
} as const satisfies Routes;
