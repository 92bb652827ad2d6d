import type { Command } from "commander";
import type { AgentStatus } from "../../client/index.ts";
import type { Cli } from "../cli.ts";
import { type Columns, table } from "../output/table.ts";

const COLUMNS: Columns<AgentStatus> = {
  NAME: ({ agent, isDefault }) => (isDefault ? `${agent} (default)` : agent),
  PROVIDER: ({ hasCredential, rule = "" }) => (hasCredential ? rule : "no key"),
  LACKS: ({ capabilities: { efforts, cost: _, ...others } }) =>
    Object.entries({ efforts: efforts.length > 0, ...others })
      .flatMap(([name, has]) => (has ? [] : name))
      .join(", "),
};

export function addAgents(program: Command, cli: Cli): void {
  program
    .command("agents")
    .description("list the agents, the provider that each would use, and what it cannot do")
    .action(async () => {
      const { items } = await cli.paddock.listOwnerAgents();
      await cli.result({ items }, table(items, COLUMNS, "No agents."));
    });
}
