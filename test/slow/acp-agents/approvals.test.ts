import "./choose-agents.ts";
import "../../e2e/console/approvals.test.ts";
