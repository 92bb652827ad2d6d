import type { Command } from "commander";
import type { EgressRule } from "../../protocol/api/egress.ts";
import type { LoginSettings } from "../../protocol/api/logins.ts";
import type { Cli } from "../cli.ts";
import { readSecret } from "../input/ask.ts";
import { misuse } from "../input/misuse.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { throughBrowser } from "../sign-in/browser.ts";
import { signInToPaddock } from "./auth.ts";

interface Options extends Omit<LoginSettings, "resource" | "clientSecret"> {
  readonly mcp?: string;
  readonly clientSecretStdin?: boolean;
  readonly port?: string;
  readonly browser: boolean;
}

/** OpenAI takes no other path. */
const CALLBACK_PATH = "/auth/callback";

const EXAMPLES = `
With no rule, this signs you in to Paddock, as \`paddock auth\` does.
With a rule and no option, it signs in as that rule did last time.

Examples:
  paddock login tickets --mcp https://mcp.tickets.example/mcp
  paddock login openai      # your ChatGPT plan, under \`npm start\` only`;

export function addLogin(program: Command, cli: Cli): void {
  program
    .command("login")
    .description("sign a rule in to an MCP server, an API or your ChatGPT plan")
    .argument("[rule]")
    .option("--mcp <url>", "the MCP server. A rule that does not exist is made for its host")
    .option("--issuer <url>", "the OAuth server, for an API that does not name one")
    .option("--authorization-endpoint <url>", "for an OAuth server that publishes no metadata")
    .option("--token-endpoint <url>", "goes with --authorization-endpoint")
    .option("--client-id <id>", "an app that you registered there. By default Paddock registers one")
    .option("--client-secret-stdin", "read that app's secret from a pipe, or ask for it unseen")
    .option("--scope <scopes>", "with spaces between them. By default what the server asks for")
    .option("--port <port>", `the browser comes back to http://127.0.0.1:<port>${CALLBACK_PATH}`)
    .option("--no-browser", "only print the address to open")
    .addHelpText("after", EXAMPLES)
    .action(async (name: string | undefined, { browser, ...options }: Options) => {
      if (name === undefined) {
        if (Object.keys(options).length > 0) throw misuse("These options are for a rule. Give its name.");
        return signInToPaddock(cli, browser);
      }
      const rule = await logIn(cli, name.toLowerCase(), { browser, ...options });
      screen.say(oneLine(`The rule ${rule.name} is signed in at ${rule.login?.server}.`));
      if (rule.subscriber) screen.say("It is your personal subscription, so it serves only the work that you start.");
      if (!rule.byDefault) screen.say(`To use it, give a task or a sandbox \`--add-rules ${rule.name}\`.`);
      await cli.result(rule);
    });
}

async function logIn({ paddock }: Cli, name: string, options: Options): Promise<EgressRule> {
  const old = (await paddock.listEgressRules()).items.find((rule) => rule.name === name);
  const lastPort = old?.login?.redirectUri && new URL(old.login.redirectUri).port;
  const { mcp: resource, clientSecretStdin, port = lastPort || "0", browser, ...settings } = options;
  if (!/^\d{1,5}$/.test(port) || Number(port) > 65_535) throw misuse("--port must be a port's number.");
  const clientSecret = clientSecretStdin ? await readSecret("The client secret (not shown):") : undefined;
  return throughBrowser({ port: Number(port), opens: browser }, async (origin) => {
    const asked = { ...settings, name, resource, clientSecret, redirectUri: origin + CALLBACK_PATH };
    const { authorizationUrl, login } = await paddock.startLogin(asked);
    if (old?.credential && !old.login) screen.warn(`Signing in replaces the key of the rule ${name}, for everyone.`);
    const state = new URL(authorizationUrl).searchParams.get("state");
    return {
      address: authorizationUrl,
      isAnswer: (query) => query.get("state") === state,
      finish: (query) => paddock.finishLogin({ name, login, callback: String(query) }),
    };
  });
}
