import { paddockRoutes, sandboxRoutes } from "../protocol/api/index.ts";
import type { Routes } from "../protocol/route.ts";
import { activityOperations } from "./activity.ts";
import { agentOperations } from "./agents.ts";
import { automationOperations } from "./automations.ts";
import { checkpointOperations, ownerCheckpointOperations } from "./checkpoints.ts";
import { commandOperations } from "./commands.ts";
import { egressOperations, ruleOperations } from "./egress.ts";
import { environmentOperations } from "./environment.ts";
import { fileOperations } from "./files.ts";
import { gitHubOperations } from "./github.ts";
import { loginOperations } from "./logins/flow.ts";
import { consentOperations } from "./mcp-oauth/consent.ts";
import type { Operations, SandboxOperations, UseCase } from "./operation.ts";
import { overviewOperations } from "./overview.ts";
import { ownerDataOperations } from "./owner-data.ts";
import { ownerOperations } from "./owners.ts";
import { peopleOperations } from "./people.ts";
import { policyOperations } from "./policy.ts";
import { previewOperations } from "./previews.ts";
import { processOperations } from "./processes.ts";
import { providerOperations } from "./providers.ts";
import { repositoryOperations } from "./repository.ts";
import { lifecycleOperations, sandboxCollectionOperations } from "./sandboxes.ts";
import { secretKeyOperations } from "./secret-key.ts";
import { sessionOperations } from "./sessions.ts";
import { signingKeyOperations } from "./signing-key.ts";
import { sandboxTaskOperations, taskOperations } from "./tasks.ts";
import { terminalOperations } from "./terminals.ts";
import { usageOperations } from "./usage.ts";
import { webhookOperations } from "./webhooks.ts";

const paddockOperations: Operations<typeof paddockRoutes> = {
  ...taskOperations,
  ...ownerOperations,
  ...overviewOperations,
  ...ownerDataOperations(() => ({ owner: paddockUseCases, sandbox: sandboxUseCases })),
  ...secretKeyOperations,
  ...consentOperations,
  ...peopleOperations,
  ...sandboxCollectionOperations,
  ...ownerCheckpointOperations,
  ...agentOperations,
  ...ruleOperations,
  ...providerOperations,
  ...loginOperations,
  ...policyOperations,
  ...usageOperations,
  ...activityOperations,
  ...webhookOperations,
  ...automationOperations,
  ...gitHubOperations,
  ...signingKeyOperations,
};

const sandboxOperations: SandboxOperations<typeof sandboxRoutes> = {
  ...lifecycleOperations,
  ...checkpointOperations,
  ...commandOperations,
  ...processOperations,
  ...terminalOperations,
  ...fileOperations,
  ...previewOperations,
  ...sessionOperations,
  ...sandboxTaskOperations,
  ...repositoryOperations,
  ...environmentOperations,
  ...egressOperations,
};

function pair<All extends Routes>(routes: All, operations: Record<keyof All, object>): Record<keyof All, UseCase> {
  const pairs = Object.entries(routes).map(([name, route]) => [name, { name, route, operation: operations[name] }]);
  return Object.fromEntries(pairs);
}

export const paddockUseCases = pair(paddockRoutes, paddockOperations);
export const sandboxUseCases = pair(sandboxRoutes, sandboxOperations);
