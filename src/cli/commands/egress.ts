import type { Command } from "commander";
import { itemsOf, type PaddockClient, type Task } from "../../client/index.ts";
import type { AuditEntry, DroppedRequests } from "../../protocol/api/egress.ts";
import type { Cli } from "../cli.ts";
import { misuse } from "../input/misuse.ts";
import { asCount, asDuration } from "../input/values.ts";
import { relativeTime } from "../output/format.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { type Columns, table } from "../output/table.ts";
import { findSubject, SUBJECT, type Subject } from "../subject.ts";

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

export function addAudit(program: Command, cli: Cli): void {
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
}

export function addAllow(program: Command, cli: Cli): void {
  program
    .command("allow")
    .description("let a task or a sandbox reach more hosts, with no credential")
    .argument(...SUBJECT)
    .argument("[host...]", "such as example.com or '*.example.com'. With none, it lists them")
    .option("--remove", "take them away instead")
    .action(async (name: string, given: string[], { remove = false }: { remove?: boolean }) => {
      const subject = await findSubject(cli.paddock, name);
      const hosts = given.map(hostOf);
      let { egress } = subject.task ?? subject.record;
      const absent = remove && hosts.find((host) => !egress.allow?.includes(host));
      if (absent)
        throw misuse(`${absent} is not among the allowed hosts. If a rule lets it through, see \`paddock rules\`.`);
      if (hosts.length > 0) egress = await changeHosts(cli.paddock, subject, hosts, remove);
      if (!egress.allow?.length) screen.say("It reaches only the hosts of its rules.");
      await cli.result(egress, egress.allow?.join("\n"));
    });
}

async function changeHosts(
  paddock: PaddockClient,
  subject: Subject,
  hosts: string[],
  remove: boolean,
): Promise<Task["egress"]> {
  if (!subject.task) return subject.sandbox[remove ? "disallowHosts" : "allowHosts"]({ hosts });
  return (await paddock[remove ? "disallowTaskHosts" : "allowTaskHosts"]({ id: subject.task.id, hosts })).egress;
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
