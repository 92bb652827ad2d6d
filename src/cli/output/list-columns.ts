import type { SandboxSummary, TaskSummary } from "../../client/index.ts";
import { actorName } from "../../protocol/actor.ts";
import { describeUsd } from "../../protocol/cost.ts";
import { count } from "../../protocol/quantities.ts";
import { repositoryName } from "../../protocol/repository-url.ts";
import type { Columns } from "./table.ts";

/** What every list of tasks or sandboxes shows. */
export const WHOSE = {
  REPOSITORY: ({ repo }) => repo && repositoryName(repo.url),
  BY: ({ createdBy }) => createdBy && actorName(createdBy),
  TOKENS: ({ usage }) => usage && count(usage.tokens),
  COST: ({ usage }) => usage && describeUsd(usage),
} satisfies Columns<SandboxSummary | TaskSummary>;
