import { agentStatuses } from "../policy/agent-choice.ts";
import { carriedRules } from "../policy/carried-rules.ts";
import { agentsOf } from "../protocol/agent-table.ts";
import type { agentRoutes } from "../protocol/api/agents.ts";
import type { Defaults } from "../protocol/api/policy.ts";
import type { Operations } from "./operation.ts";
import { DEFAULT_SETTINGS } from "./sandboxes.ts";
import { rulesForCaller } from "./subscriptions.ts";
import { withDefaults } from "./under-policy.ts";

export const agentOperations: Operations<typeof agentRoutes> = {
  listOwnerAgents: {
    scope: "owner",
    role: "viewer",
    async handle(context) {
      const { egress = DEFAULT_SETTINGS.egress } = await withDefaults<Defaults>(context, {}, undefined);
      const rules = carriedRules(await rulesForCaller(context), egress, []);
      return { items: agentStatuses(agentsOf(context.env), rules) };
    },
  },
};
