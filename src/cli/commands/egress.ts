import type { Command } from "commander";
import { itemsOf } from "../../client/index.ts";
import type { AuditEntry, DroppedRequests } from "../../protocol/api/egress.ts";
import type { Cli } from "../cli.ts";
import { misuse } from "../input/misuse.ts";
import { asBudget, asCount, asDuration, budgetOf } from "../input/values.ts";
import { relativeTime } from "../output/format.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { type Columns, table } from "../output/table.ts";

const COLUMNS: Columns<AuditEntry> = {
  WHEN: ({ at }) => relativeTime(at),
  DECISION: ({ decision, count }) => (count ? `${decision} ×${count}` : decision),
  STATUS: ({ status }) => status,
  RULE: ({ rule }) => rule,
  REQUEST: ({ method, host, path }) => oneLine(`${method} ${host}${path}`, 100),
};

interface AuditOptions {
  readonly denied?: boolean;
  readonly host?: string;
  readonly since?: number;
  readonly last: number;
}

export function addEgress(program: Command, cli: Cli): void {
  program
    .command("audit")
    .description("list the requests that a sandbox made, or tried to")
    .argument("<sandbox>")
    .option("--denied", "only those that were refused")
    .option("--host <host>", "only those to this host")
    .option("--since <time>", "only those of the last while, such as 10m", asDuration)
    .option("-n, --last <count>", "how many to show", asCount, 100)
    .action(async (name: string, { denied, host, since, last }: AuditOptions) => {
      const filter = {
        decision: denied ? ("denied" as const) : undefined,
        host,
        since: since === undefined ? undefined : new Date(Date.now() - since).toISOString(),
      };
      const items: AuditEntry[] = [];
      let dropped: DroppedRequests[] | undefined;
      const entries = itemsOf(async (paging) => {
        const page = await cli.paddock.sandbox(name).audit({ ...filter, ...paging });
        dropped = page.dropped;
        return page;
      });
      for await (const entry of entries) {
        if (items.length === last) {
          screen.warn(`There are more than these ${last}. --last shows them.`);
          break;
        }
        items.push(entry);
      }
      items.reverse();
      await cli.result({ items, dropped }, table(items, COLUMNS, "No requests."));
      if (dropped) screen.warn(droppedNote(dropped));
    });

  program
    .command("allow")
    .description("let a sandbox reach more hosts, with no credential")
    .argument("<sandbox>")
    .argument("[host...]", "such as example.com or '*.example.com'. With none, it lists them")
    .option("--remove", "take them away instead")
    .action(async (name: string, given: string[], { remove }: { remove?: boolean }) => {
      const sandbox = cli.paddock.sandbox(name);
      const hosts = given.map(hostOf);
      let { egress } = await sandbox.get();
      const absent = remove && hosts.find((host) => !egress.allow?.includes(host));
      if (absent)
        throw misuse(`${absent} is not among the allowed hosts. If a rule lets it through, see \`paddock rules\`.`);
      if (hosts.length > 0) egress = await (remove ? sandbox.disallowHosts({ hosts }) : sandbox.allowHosts({ hosts }));
      if (!egress.allow?.length) screen.say("It reaches only the hosts of its rules.");
      await cli.result(egress, egress.allow?.join("\n"));
    });

  program
    .command("budget")
    .description("show how many tokens a sandbox has used and may use, or change that")
    .argument("<sandbox>")
    .argument("[tokens]", "the new total, such as 80m. `none` lifts the budget", asBudget)
    .action(async (name: string, tokens: number | "none" | undefined) => {
      const sandbox = cli.paddock.sandbox(name);
      const { usage, budget } = await (tokens ? sandbox.update({ budget: budgetOf(tokens) }) : sandbox.get());
      const limit = budget ? `of ${budget.tokens.toLocaleString("en")} tokens` : "tokens, with no budget";
      await cli.result({ usage, budget }, `Used ${usage.tokens.toLocaleString("en")} ${limit}.`);
      if (budget && usage.tokens >= budget.tokens) screen.warn("The budget is spent, so model calls are refused.");
    });
}

function droppedNote(dropped: readonly DroppedRequests[]): string {
  const total = dropped.reduce((sum, { count }) => sum + count, 0);
  return `The log is full, and has only counted ${total} more requests. --json shows them by host.`;
}

/** People paste the URL that was refused. */
function hostOf(text: string): string {
  return (/^https?:\/\//i.test(text) && URL.canParse(text) ? new URL(text).host : text)
    .toLowerCase()
    .replace(/\.$/, "");
}
