import "./choose-agents.ts";
import "../../e2e/agents/survival.test.ts";
