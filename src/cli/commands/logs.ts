import type { Command } from "commander";
import { itemsOf, type ProcessRecord, type SandboxClient, type SandboxEvent } from "../../client/index.ts";
import type { Cli } from "../cli.ts";
import { collect } from "../collect.ts";
import { relativeTime } from "../output/format.ts";
import { oneLine } from "../output/plain.ts";
import { print } from "../output/print.ts";
import { screen } from "../output/screen.ts";
import { out } from "../output/style.ts";
import { type Columns, table } from "../output/table.ts";
import { Transcript } from "../output/transcript.ts";
import { relay } from "../process-output.ts";

const COLUMNS: Columns<ProcessRecord> = {
  ID: ({ id }) => id,
  STATE: ({ state, outcome, exitCode, signal, leftRunning }) =>
    state === "running" ? state : `${outcome} ${exitCode ?? signal ?? ""}${leftRunning ? ", children running" : ""}`,
  STARTED: ({ startedAt }) => relativeTime(startedAt),
  COMMAND: ({ command }) => oneLine(command, 80),
};

const GRACE_MS = 3000;

export function addLogs(program: Command, cli: Cli): void {
  program
    .command("logs")
    .description("show what a sandbox and its agents did, or a process's output")
    .argument("<sandbox>")
    .argument("[process]", "an id from `paddock ps`")
    .option("-f, --follow", "go on as more comes")
    .action((name: string, id: string | undefined, { follow = false }: { follow?: boolean }) => {
      const sandbox = cli.paddock.sandbox(name);
      return id === undefined ? showEvents(cli, sandbox, follow) : showOutput(cli, sandbox, id, follow);
    });

  program
    .command("ps")
    .description("list a sandbox's processes, or end one")
    .argument("<sandbox>")
    .option("--kill <process>", "end this one, and all that it started")
    .action(async (name: string, { kill }: { kill?: string }) => {
      const sandbox = cli.paddock.sandbox(name);
      const items = kill
        ? [await sandbox.killProcess({ id: kill, graceMs: GRACE_MS })]
        : await collect(itemsOf(sandbox.listProcesses));
      await cli.result({ items }, table(items, COLUMNS, "No processes. `paddock exec --detach` starts one."));
    });
}

async function showEvents(cli: Cli, sandbox: SandboxClient, follow: boolean): Promise<void> {
  const transcript = new Transcript(out);
  for await (const event of await sandbox.events({ follow })) {
    if (cli.json) await cli.result(event);
    else {
      const note = noteOf(event);
      await print(
        note ? transcript.aside(out.dim(oneLine(`${event.at} ${event.type} ${note}`))) : transcript.textOf(event),
      );
    }
  }
}

function noteOf(event: SandboxEvent): string | undefined {
  switch (event.type) {
    case "sandbox.state":
      return `${event.state} ${event.failure ?? ""}`;
    case "sandbox.restored":
      return `from its ${event.source} ${event.reason ?? ""}`;
    case "sandbox.start_retried":
      return event.reason;
    case "sandbox.save_failed":
      return event.message;
    case "sandbox.restarted":
      return event.cause;
    case "sandbox.rolled_back":
      return `to ${event.to}: ${event.cause}`;
    case "checkpoint.created":
      return event.checkpoint;
    case "process.started":
      return event.process;
    case "process.ended":
      return `${event.process} ${event.outcome} ${event.exitCode ?? ""}`;
    case "install.changed":
      return `${event.install.status} ${event.install.reason ?? ""}`;
    case "request.opened": {
      const { request } = event;
      return request.kind === "permission"
        ? `waits for approval of ${request.tool}: ${request.summary}`
        : `waits for an answer: ${request.questions.map(({ question }) => question).join(" ")}`;
    }
    case "request.closed":
      return event.outcome;
    case "turn.ended":
      return `${event.status} ${event.reason ?? ""}`;
    default:
      return undefined;
  }
}

async function showOutput(cli: Cli, sandbox: SandboxClient, id: string, follow: boolean): Promise<void> {
  const query = { id, encoding: cli.json ? "utf8" : "base64" } as const;
  const show = cli.json ? (event: unknown) => cli.result(event) : relay;
  if (follow) {
    for await (const event of await sandbox.followProcessLogs(query)) await show(event);
    return;
  }
  for (let after: number | undefined; ; ) {
    const { items, cursor, truncated, done } = await sandbox.readProcessLogs({ ...query, after });
    if (truncated) screen.warn("The start of this output is no longer kept.");
    for (const item of items) await show({ type: "output", ...item });
    if (done || items.length === 0) return;
    after = cursor;
  }
}
