import "./choose-agents.ts";
import "../../e2e/agents/providers.test.ts";
