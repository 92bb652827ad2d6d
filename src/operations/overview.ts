import { automationsOf } from "../automations/automations.ts";
import type { Env } from "../env.ts";
import { deletionOf } from "../owners/deletion.ts";
import type { OverviewItem, OverviewItems, OwnerOverview, overviewRoutes } from "../protocol/api/overview.ts";
import type { SandboxSummary } from "../protocol/api/sandboxes.ts";
import { dayOf } from "../protocol/api/usage.ts";
import { costOf, usedOf } from "../protocol/cost.ts";
import { isoTime } from "../protocol/fields.ts";
import { limits } from "../protocol/limits/index.ts";
import type { TaskSummary } from "../protocol/tasks/task.ts";
import { pageOfOwners } from "../registry/owners.ts";
import { registryOf } from "../registry/registry.ts";
import { usageOf } from "../usage/usage.ts";
import { webhooksOf } from "../webhooks/webhooks.ts";
import { actingOwner } from "./authority.ts";
import type { Operations } from "./operation.ts";

export const overviewOperations: Operations<typeof overviewRoutes> = {
  getOverview: {
    scope: "owner",
    role: "admin",
    async handle({ env, principal }, { owner, ...paging }) {
      const isAll = principal.admin && owner === undefined;
      const page = isAll ? await pageOfOwners(env, paging) : { items: [actingOwner(principal, owner)] };
      return { ...page, items: await Promise.all(page.items.map((each) => overviewOf(env, each))) };
    },
  },
};

/** It reads only the owner's indexes, so it wakes no sandbox and no task. */
async function overviewOf(env: Env, owner: string): Promise<OwnerOverview> {
  const { deleting } = await deletionOf(env, owner).get();
  if (deleting)
    return { owner, deleting, running: newest([]), failed: newest([]), month: { tokens: 0, usd: 0, containerMs: 0 } };
  const registry = registryOf(env, owner);
  const since = isoTime(Date.now() - limits.overviewFailuresMs);
  const [tasks, sandboxes, runs, deliveries, month] = await Promise.all([
    registry.tasks.overview(since),
    registry.sandboxes.overview(),
    failedRuns(env, owner),
    failedDeliveries(env, owner),
    monthOf(env, owner),
  ]);
  const others = [
    ...sandboxes.failing.map(failingSandbox),
    ...[...runs, ...deliveries].filter(({ at }) => at >= since),
  ];
  return {
    owner,
    deleting,
    running: newest(
      [...tasks.unsettled.items.map(taskItem), ...sandboxes.awake.map(sandboxItem)],
      tasks.unsettled.more,
    ),
    failed: newest([...tasks.failed.items.map(taskItem), ...others], tasks.failed.more),
    month,
  };
}

async function monthOf(env: Env, owner: string): Promise<OwnerOverview["month"]> {
  const since = dayOf(new Date().setUTCDate(1));
  const { total, month } = await usageOf(env, owner).account.report({ since, by: "model", limit: 1 });
  return { ...usedOf(costOf(total)), containerMs: total.containerMs, monthlyUsd: month.monthlyUsd };
}

function newest(items: OverviewItem[], more = 0): OverviewItems {
  const sorted = items.toSorted((a, b) => b.at.localeCompare(a.at));
  return { count: items.length + more, items: sorted.slice(0, limits.overviewItems) };
}

function taskItem({ id, title, status, reason, updatedAt }: TaskSummary): OverviewItem {
  return { kind: "task", id, title, status, reason, at: updatedAt };
}

function sandboxItem({ id, name, state, createdAt }: SandboxSummary): OverviewItem {
  return { kind: "sandbox", id, title: name, status: state, at: createdAt };
}

function failingSandbox(sandbox: SandboxSummary): OverviewItem {
  const { failure, saveFailure, createdAt } = sandbox;
  const reason = failure ?? `It could not be saved: ${saveFailure?.message}`;
  return { ...sandboxItem(sandbox), status: "failed", reason, at: saveFailure?.at ?? createdAt };
}

async function failedRuns(env: Env, owner: string): Promise<OverviewItem[]> {
  return (await automationsOf(env, owner).catalog.list()).flatMap(({ name, lastRun }) =>
    lastRun?.status === "failed"
      ? { kind: "automation", id: name, title: name, status: "failed", reason: lastRun.reason, at: lastRun.at }
      : [],
  );
}

/** The webhooks whose latest delivery has not got through. */
async function failedDeliveries(env: Env, owner: string): Promise<OverviewItem[]> {
  const { receivers, deliveries } = webhooksOf(env, owner);
  const failures = (await receivers.list()).map(async ({ name }): Promise<OverviewItem[]> => {
    const [{ reason, lastAttemptAt: at } = {}] = (await deliveries.list(name, { limit: 1 })).items;
    return reason && at ? [{ kind: "webhook", id: name, title: name, status: "failed", reason, at }] : [];
  });
  return (await Promise.all(failures)).flat();
}
