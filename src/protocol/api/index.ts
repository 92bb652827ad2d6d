import { activityRoutes } from "./activity.ts";
import { agentRoutes } from "./agents.ts";
import { automationRoutes } from "./automations.ts";
import { checkpointRoutes, ownerCheckpointRoutes } from "./checkpoints.ts";
import { commandRoutes } from "./commands.ts";
import { consentRoutes } from "./consent.ts";
import { egressRoutes, ruleRoutes } from "./egress.ts";
import { environmentRoutes } from "./environment.ts";
import { eventRoutes } from "./events.ts";
import { fileRoutes } from "./files.ts";
import { gitRoutes } from "./git.ts";
import { gitHubRoutes } from "./github.ts";
import { loginRoutes } from "./logins.ts";
import { overviewRoutes } from "./overview.ts";
import { ownerDataRoutes } from "./owner-data.ts";
import { ownerRoutes } from "./owners.ts";
import { peopleRoutes } from "./people.ts";
import { policyRoutes } from "./policy.ts";
import { previewRoutes } from "./previews.ts";
import { processRoutes } from "./processes.ts";
import { providerRoutes } from "./providers.ts";
import { repositoryRoutes } from "./repository.ts";
import { lifecycleRoutes, sandboxCollectionRoutes } from "./sandboxes.ts";
import { secretKeyRoutes } from "./secret-key.ts";
import { sessionRoutes } from "./sessions.ts";
import { signingKeyRoutes } from "./signing-key.ts";
import { sandboxTaskRoutes, taskRoutes } from "./tasks.ts";
import { terminalRoutes } from "./terminals.ts";
import { usageRoutes } from "./usage.ts";
import { webhookRoutes } from "./webhooks.ts";

/** What one does as an owner. Each key is a method of the `Paddock` entrypoint and of the client. */
export const paddockRoutes = {
  ...taskRoutes,
  ...ownerRoutes,
  ...overviewRoutes,
  ...ownerDataRoutes,
  ...secretKeyRoutes,
  ...consentRoutes,
  ...peopleRoutes,
  ...sandboxCollectionRoutes,
  ...ownerCheckpointRoutes,
  ...agentRoutes,
  ...ruleRoutes,
  ...providerRoutes,
  ...loginRoutes,
  ...policyRoutes,
  ...usageRoutes,
  ...activityRoutes,
  ...webhookRoutes,
  ...automationRoutes,
  ...gitHubRoutes,
  ...signingKeyRoutes,
} as const;

/** What one does with a sandbox. Each key is a method of a sandbox's handle. */
export const sandboxRoutes = {
  ...lifecycleRoutes,
  ...eventRoutes,
  ...checkpointRoutes,
  ...commandRoutes,
  ...processRoutes,
  ...terminalRoutes,
  ...fileRoutes,
  ...previewRoutes,
  ...sessionRoutes,
  ...sandboxTaskRoutes,
  ...repositoryRoutes,
  ...environmentRoutes,
  ...gitRoutes,
  ...egressRoutes,
} as const;
