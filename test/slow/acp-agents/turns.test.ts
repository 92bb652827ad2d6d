import "./choose-agents.ts";
import "../../e2e/agents/turns.test.ts";
