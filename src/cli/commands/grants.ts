import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";

export function addGrants(rules: Command, cli: Cli): void {
  rules
    .command("grant")
    .description("let an owner use the Worker's secret for a built-in rule. It needs the admin token")
    .argument("<rule>", "anthropic, openai, openrouter, google, github or npm")
    .argument("<owner>")
    .action(async (rule: string, owner: string) => {
      const grant = await cli.paddock.grantEgressRule({ owner, rule });
      screen.say(oneLine(`${grant.owner} may now use the Worker's secret for ${grant.rule}.`));
      await cli.result(grant);
    });

  rules
    .command("revoke")
    .description("take such a grant back, from running sandboxes too")
    .argument("<rule>")
    .argument("<owner>")
    .action(async (rule: string, owner: string) => {
      await cli.paddock.revokeEgressGrant({ owner, rule });
      screen.say(oneLine(`${owner} may not use the Worker's secret for ${rule}.`));
      await cli.result({ revoked: [{ owner, rule }] });
    });

  rules
    .command("grants")
    .description("list the built-in rules whose Worker secrets an owner may use")
    .argument("[owner]", "by default, the one that you act as")
    .action(async (named: string | undefined) => {
      const owner = named ?? (await cli.paddock.whoAmI()).owner;
      const { items } = await cli.paddock.listEgressGrants({ owner });
      if (items.length === 0) screen.say(oneLine(`${owner} has no grants.`));
      await cli.result({ items }, items.map(({ rule }) => rule).join("\n"));
    });
}
