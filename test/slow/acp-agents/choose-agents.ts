import { ACP_AGENTS, chooseAgents } from "../../e2e/support/agents.ts";

// The shared tests of test/e2e/agents take too long for `npm test` with these three as well.
chooseAgents(ACP_AGENTS);
