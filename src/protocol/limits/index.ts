import { activityLimits } from "./activity.ts";
import { automationLimits } from "./automations.ts";
import { commandLimits } from "./commands.ts";
import { coreLimits } from "./core.ts";
import { egressLimits } from "./egress.ts";
import { environmentLimits } from "./environments.ts";
import { fileLimits } from "./files.ts";
import { frontDoorLimits } from "./front-doors.ts";
import { oauthLimits } from "./oauth.ts";
import { operatingLimits } from "./operating.ts";
import { peopleLimits } from "./people.ts";
import { repositoryLimits } from "./repository.ts";
import { sessionLimits } from "./sessions.ts";
import { taskLimits } from "./tasks.ts";
import { usageLimits } from "./usage.ts";
import { webhookLimits } from "./webhooks.ts";

/** Every stated bound. `docs/limits.md` is generated from these files and their comments. */
export const limits = {
  ...coreLimits,
  ...peopleLimits,
  ...oauthLimits,
  ...commandLimits,
  ...fileLimits,
  ...sessionLimits,
  ...taskLimits,
  ...egressLimits,
  ...usageLimits,
  ...webhookLimits,
  ...automationLimits,
  ...activityLimits,
  ...repositoryLimits,
  ...environmentLimits,
  ...frontDoorLimits,
  ...operatingLimits,
} as const;
