import "./choose-agents.ts";
import "../../e2e/agents/requests.test.ts";
