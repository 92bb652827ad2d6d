import "./choose-agents.ts";
import "../../e2e/agents/plans.test.ts";
