import type { Command } from "commander";
import { itemsOf } from "../../client/index.ts";
import type { Preview } from "../../protocol/api/previews.ts";
import type { Cli } from "../cli.ts";
import { collect } from "../collect.ts";
import { asCount, asDuration } from "../input/values.ts";
import { relativeTime } from "../output/format.ts";
import { screen } from "../output/screen.ts";
import { type Columns, table } from "../output/table.ts";

const COLUMNS: Columns<Preview> = {
  ID: ({ id }) => id,
  PORT: ({ port }) => port,
  ACCESS: (preview) => (preview.public ? "public" : "private"),
  EXPIRES: ({ expiresAt }) => relativeTime(expiresAt),
  URL: ({ url }) => url,
};

export function addPreview(program: Command, cli: Cli): void {
  program
    .command("preview")
    .description("print a link to a port of a sandbox, or list its links")
    .argument("<sandbox>")
    .argument("[port]", "where its server listens", asCount)
    .option("--public", "let in anyone who knows the hostname, while the sandbox is awake")
    .option("--expires <time>", "how long the link lasts, such as 2h", asDuration)
    .option("--revoke <id>", "end this link")
    .action(
      async (
        name: string,
        port: number | undefined,
        options: { public?: boolean; expires?: number; revoke?: string },
      ) => {
        const sandbox = cli.paddock.sandbox(name);
        if (options.revoke !== undefined) {
          await sandbox.revokePreview({ id: options.revoke });
          screen.say(`Revoked ${options.revoke}.`);
          return cli.result({ deleted: [options.revoke] });
        }
        if (port === undefined) {
          const items = await collect(itemsOf(sandbox.listPreviews));
          return cli.result({ items }, table(items, COLUMNS, "No previews. Name a port to make one."));
        }
        const preview = await sandbox.createPreview({ port, public: options.public, expiresInMs: options.expires });
        await cli.result(preview, preview.url);
        screen.say(`Anyone with this link gets in. It expires ${relativeTime(preview.expiresAt)}.`);
        if (preview.public) screen.say("Its visitors do not wake the sandbox, and do not keep it awake.");
      },
    );
}
