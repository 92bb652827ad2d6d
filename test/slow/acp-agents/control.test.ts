import "./choose-agents.ts";
import "../../e2e/agents/control.test.ts";
