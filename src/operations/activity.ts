import type { activityRoutes } from "../protocol/api/activity.ts";
import { sendGathered } from "../trail/recorder.ts";
import { trailOf } from "../trail/trail.ts";
import type { Operations } from "./operation.ts";

export const activityOperations: Operations<typeof activityRoutes> = {
  listActivity: {
    scope: "owner",
    role: "viewer",
    async handle({ env, principal: { owner }, registry }, filter) {
      const [live] = await Promise.all([
        filter.sandbox === undefined ? undefined : registry.sandboxes.find(filter.sandbox),
        sendGathered(env, owner),
      ]);
      // As everywhere, a name means the sandbox that has it now, if one does.
      return trailOf(env, owner).entries.list({ ...filter, sandbox: live?.id ?? filter.sandbox });
    },
  },
};
