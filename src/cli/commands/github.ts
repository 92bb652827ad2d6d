import { readFile } from "node:fs/promises";
import { setTimeout as delay } from "node:timers/promises";
import { type Command, Option } from "commander";
import {
  deliveryStatus,
  GITHUB_EVENTS,
  type GitHubConnection,
  type GitHubDelivery,
  type GitHubRepository,
} from "../../protocol/api/github.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { randomId } from "../../protocol/ids.ts";
import type { Cli } from "../cli.ts";
import { misuse } from "../input/misuse.ts";
import { asCount } from "../input/values.ts";
import { relativeTime } from "../output/format.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { type Columns, table } from "../output/table.ts";
import { setRule } from "./rules.ts";

interface ConnectOptions {
  readonly org?: string;
  readonly publicUrl?: string;
  readonly host?: string;
  readonly tokenStdin?: boolean;
  readonly webhook?: boolean;
  readonly appId?: string;
  readonly keyFile?: string;
}

const POLL_MS = 1000;

const DELIVERY_COLUMNS: Columns<GitHubDelivery> = {
  WHEN: ({ at }) => relativeTime(at),
  EVENT: ({ event }) => event,
  WHERE: ({ repo, number }) => (number ? `${repo}#${number}` : repo),
  BY: ({ sender }) => sender,
  STATUS: ({ status }) => status,
  TASK: ({ task }) => task,
  RESULT: ({ reason }) => reason,
};

const REPOSITORY_COLUMNS: Columns<GitHubRepository> = {
  NAME: ({ name }) => name,
  BRANCH: ({ defaultBranch }) => defaultBranch,
};

const EXAMPLES = `
Examples:
  paddock github connect --org acme
  paddock github connect --host github.acme.example
  gh auth token | paddock github connect --token-stdin
  paddock github connect --app-id 12345 --key-file paddock.private-key.pem`;

export function addGitHub(program: Command, cli: Cli): void {
  const github = program.command("github").description("connect GitHub, and see what it has sent");

  github
    .command("status", { isDefault: true })
    .description("show how GitHub is connected")
    .action(async () => {
      const connection = await cli.paddock.getGitHub();
      await cli.result(connection, describe(connection));
    });

  const byHand = ["tokenStdin", "webhook", "appId"];
  github
    .command("connect")
    .description("make a GitHub App in your browser, or connect with a token or an app that you have")
    .addOption(new Option("--org <name>", "the organization that the new app belongs to").conflicts(byHand))
    .option("--public-url <url>", "where GitHub can reach the server, if not where this program does")
    .option("--host <host>", "of a GitHub Enterprise")
    .addOption(new Option("--token-stdin", "use a token, from a pipe or typed unseen").conflicts("appId"))
    .addOption(new Option("--webhook", "use the token that the github rule has already").conflicts("appId"))
    .option("--app-id <id>", "of an app that exists already")
    .option("--key-file <file>", "that app's private key")
    .addHelpText("after", EXAMPLES)
    .action(async (options: ConnectOptions) => {
      const { host, tokenStdin, webhook, appId, keyFile } = options;
      if (!appId !== !keyFile) throw misuse("--app-id and --key-file go together.");
      const hosts = host ? [host, `api.${host}`] : undefined;
      if (hosts || tokenStdin) await setRule(cli, "github", { hosts, git: true, secretStdin: tokenStdin });
      await (tokenStdin || webhook || appId ? connectByHand(cli, options) : makeApp(cli, options));
      screen.say("Then choose a repository: paddock automations set <name> --repo <owner/repo>");
    });

  github
    .command("disconnect")
    .description("forget the app and the webhook's secret")
    .action(async () => {
      await cli.paddock.deleteGitHub();
      screen.say("Disconnected. The app or the webhook stays on GitHub until you delete it there.");
      await cli.result({ connected: false });
    });

  github
    .command("repos")
    .description("list the repositories that the app or the token can see")
    .action(async () => {
      const { items } = await cli.paddock.listGitHubRepositories();
      await cli.result({ items }, table(items, REPOSITORY_COLUMNS, "No repositories."));
    });

  github
    .command("deliveries")
    .description("list what GitHub has sent, and what came of it")
    .addOption(new Option("--status <status...>", "only these").choices(deliveryStatus.options))
    .option("-n, --last <count>", "how many to show", asCount, 20)
    .action(async ({ last, status }: { last: number; status?: GitHubDelivery["status"][] }) => {
      const { items, cursor } = await cli.paddock.listGitHubDeliveries({ status, limit: last });
      await cli.result({ items }, table(items, DELIVERY_COLUMNS, "No deliveries."));
      if (cursor) screen.warn(`There are more than these ${last}. --last shows them.`);
    });
}

function describe({ connected, host, appId, hookUrl }: GitHubConnection): string {
  if (!connected) return "GitHub is not connected. `paddock github connect` does that.";
  return oneLine(`Connected to ${host} with ${appId ? `the app ${appId}` : "a token"}. Its events go to ${hookUrl}`);
}

async function makeApp(cli: Cli, { org: organization, publicUrl }: ConnectOptions): Promise<void> {
  const { paddock } = cli;
  if (!publicUrl && /^(localhost|127\.|\[::1\])/.test(new URL(cli.service.url).hostname)) {
    screen.warn("GitHub cannot reach this address. Give a tunnel's with --public-url.");
  }
  const before = await paddock.getGitHub();
  const { url, expiresAt } = await paddock.startGitHubApp({ organization, publicUrl });
  screen.say(`Open this link, make the app, and install it on your repositories:\n\n  ${oneLine(url)}\n`);
  const connection = await screen.during("Waiting for GitHub", async () => {
    for (; Date.now() < Date.parse(expiresAt); await delay(POLL_MS)) {
      const now = await paddock.getGitHub();
      if (now.connected && now.updatedAt !== before.updatedAt) return now;
    }
    throw new PaddockError("timed_out", "The link has expired, and nothing was connected.");
  });
  await cli.result(connection, describe(connection));
}

async function connectByHand(cli: Cli, { appId, keyFile, publicUrl }: ConnectOptions): Promise<void> {
  const webhookSecret = randomId(40);
  const privateKey = keyFile && (await readFile(keyFile, "utf8"));
  const connection = await cli.paddock.putGitHub({ webhookSecret, appId, privateKey });
  const hookUrl = new URL(new URL(connection.hookUrl).pathname, publicUrl ?? connection.hookUrl).href;
  screen.say(
    `${appId ? "Set the app's webhook" : "Add this webhook to each repository"}. Its secret is shown only now.`,
  );
  const lines = [`URL     ${hookUrl}`, `Secret  ${webhookSecret}`, `Events  ${GITHUB_EVENTS.join(", ")}`];
  await cli.result({ ...connection, hookUrl, webhookSecret }, lines.join("\n"));
}
