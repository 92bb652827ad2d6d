import "./choose-agents.ts";
import "../../e2e/agents/checkout-settings.test.ts";
