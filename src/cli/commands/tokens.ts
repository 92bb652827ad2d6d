import { type Command, Option } from "commander";
import { itemsOf } from "../../client/index.ts";
import type { Token, TokenCreation } from "../../protocol/api/owners.ts";
import { ROLES } from "../../protocol/roles.ts";
import type { Cli } from "../cli.ts";
import { collect } from "../collect.ts";
import { asDuration } from "../input/values.ts";
import { relativeTime } from "../output/format.ts";
import { screen } from "../output/screen.ts";
import { type Columns, table } from "../output/table.ts";

const COLUMNS: Columns<Token> = {
  ID: ({ id }) => id,
  NAME: ({ name, client }) => (client ? `${name} (MCP client at ${client})` : name),
  PERSON: ({ person }) => person,
  ROLE: ({ role }) => role,
  SANDBOX: ({ sandbox }) => sandbox ?? "all",
  CREATED: ({ createdAt }) => relativeTime(createdAt),
  USED: ({ lastUsedAt }) => relativeTime(lastUsedAt) || "never",
  EXPIRES: ({ expiresAt }) => relativeTime(expiresAt) || "never",
};

export function addTokens(program: Command, cli: Cli): void {
  const tokens = program.command("tokens").description("list, create or revoke tokens");

  tokens
    .command("ls", { isDefault: true })
    .alias("list")
    .description("list your tokens, or for an admin all of the owner's")
    .action(async () => {
      const items = await collect(itemsOf(cli.paddock.listTokens));
      await cli.result({ items }, table(items, COLUMNS, "No tokens. `paddock tokens create` makes one."));
    });

  tokens
    .command("create")
    .description("create a token, and print it. With --owner, it is for that owner")
    .option("--name <name>", "what it is for")
    .option("--person <address>", "who acts through it. Only an admin may name someone else")
    .addOption(new Option("--role <role>", "no stronger than your own").choices(ROLES))
    .option("--sandbox <sandbox>", "it reaches only this sandbox")
    .option("--read-only", "the same as --role viewer")
    .option("--expires <time>", "how long it lasts, such as 30d", asDuration)
    .action(async ({ expires, ...reach }: Partial<TokenCreation> & { expires?: number }) => {
      const created = await cli.paddock.createToken({ ...reach, expiresInMs: expires });
      await cli.result(created, created.token);
      screen.say(`It is shown only now. To end it: paddock tokens revoke ${created.id}`);
    });

  tokens
    .command("revoke")
    .alias("rm")
    .description("revoke a token, and those that were made with it")
    .argument("<id>")
    .action(async (id: string) => {
      await cli.paddock.revokeToken({ id });
      screen.say(`Revoked ${id}.`);
      await cli.result({ deleted: [id] });
    });
}
