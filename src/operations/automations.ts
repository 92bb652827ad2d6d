import { automationsOf } from "../automations/automations.ts";
import type { AutomationInput, automationRoutes } from "../protocol/api/automations.ts";
import { PaddockError } from "../protocol/errors.ts";
import { randomId } from "../protocol/ids.ts";
import { actorOf } from "./authority.ts";
import { checkEgressSettings } from "./egress.ts";
import { hideAutomationValues } from "./hidden-values.ts";
import type { Context, Operations } from "./operation.ts";
import { withFields } from "./trail-lines.ts";
import { requireWithinLimits } from "./under-policy.ts";

function catalogOf({ env, principal }: Context): ReturnType<typeof automationsOf>["catalog"] {
  return automationsOf(env, principal.owner).catalog;
}

/** What would fail every run, and cannot be mended anywhere else. A key or a repository may still come. */
function faultOf({ on, task }: AutomationInput): string | undefined {
  const sources = [task.repo, task.from, task.sandbox].filter(Boolean).length;
  if (on.github) {
    const fields = {
      from: task.from,
      sandbox: task.sandbox,
      branch: task.branch,
      closes: task.closes,
      name: task.name,
    };
    const [field] = Object.entries(fields).find(([, value]) => value !== undefined) ?? [];
    return field && `task.${field}: depends on the issue, and so is not for an automation on GitHub.`;
  }
  if (task.prompt === undefined) return "task.prompt: is needed for a schedule.";
  if (task.repo && !task.repo.url) return "task.repo.url: is needed for a schedule.";
  if (sources > 1) return "task: give one of repo, from and sandbox.";
  const pushes = (task.deliver ?? "diff") !== "diff";
  return pushes && sources === 0 ? `task.deliver: "${task.deliver}" needs a repository to push to.` : undefined;
}

export const automationOperations: Operations<typeof automationRoutes> = {
  putAutomation: {
    scope: "owner",
    role: "admin",
    trail: ({ name, on, caps, task }) =>
      withFields(`Set automation ${name} on ${on.github?.repo ?? on.cron}`, {
        ...caps,
        ...task,
        repo: task.repo?.url && task.repo,
      }),
    async handle(context, input) {
      const fault = faultOf(input);
      if (fault) throw new PaddockError("invalid_argument", fault);
      await requireWithinLimits(context, input.task);
      await checkEgressSettings(context, { egress: input.task.egress ?? {}, env: input.task.env ?? {} });
      return catalogOf(context).put(input);
    },
  },
  getAutomation: {
    scope: "owner",
    role: "viewer",
    handle: (context, { name }) => catalogOf(context).get(name),
    forReadOnly: hideAutomationValues,
  },
  listAutomations: {
    scope: "owner",
    role: "viewer",
    handle: async (context) => ({ items: await catalogOf(context).list() }),
    forReadOnly: ({ items }) => ({ items: items.map(hideAutomationValues) }),
  },
  deleteAutomation: {
    scope: "owner",
    role: "admin",
    trail: ({ name }) => `Delete automation ${name}`,
    handle: (context, { name }) => catalogOf(context).remove(name),
  },
  runAutomation: {
    scope: "owner",
    role: "member",
    trail: ({ name }, task) => ({ summary: `Run automation ${name}`, task: task?.id }),
    handle: (context, { name, prompt }) =>
      catalogOf(context).runNow(name, { id: randomId(), actor: actorOf(context.principal) }, prompt),
  },
  listAutomationRuns: {
    scope: "owner",
    role: "viewer",
    handle: (context, { name, ...paging }) => catalogOf(context).runs(name, paging),
  },
};
