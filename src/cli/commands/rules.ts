import { type Command, Option } from "commander";
import type { EgressRule } from "../../protocol/api/egress.ts";
import { isProviderName, PROVIDERS, WIRE_FORMATS } from "../../protocol/providers.ts";
import type { Cli } from "../cli.ts";
import { readSecret } from "../input/ask.ts";
import { misuse } from "../input/misuse.ts";
import { asWords } from "../input/values.ts";
import { screen } from "../output/screen.ts";
import { type Columns, table } from "../output/table.ts";
import { addGrants } from "./grants.ts";

type Place = NonNullable<EgressRule["credential"]>;

interface SetOptions extends Partial<Place> {
  readonly hosts?: string[] | undefined;
  readonly methods?: string[];
  readonly paths?: string[];
  readonly upstream?: string;
  readonly git?: boolean;
  readonly providerFetches?: boolean;
  readonly secretStdin?: boolean | undefined;
}

const COLUMNS: Columns<EgressRule> = {
  NAME: ({ name }) => name,
  SOURCE: ({ source }) => source,
  DEFAULT: ({ byDefault }) => (byDefault ? "yes" : "no"),
  SECRET: secretOf,
  HOSTS: ({ hosts, upstream }) => `${hosts.join(", ")}${upstream ? ` → ${upstream}` : ""}`,
};

function secretOf({ name, credential, needsGrant, login, subscriber }: EgressRule): string {
  if (login?.state === "ended") return `sign in again: paddock login ${name}`;
  const held = login ? "signed in" : (credential?.header ?? (needsGrant ? "needs a grant" : "none"));
  return subscriber ? `${held}, personal` : held;
}

const EXAMPLES = `
What you leave out stays as it is. A rule with the name of a built-in one starts
with its hosts, methods and paths.

Examples:
  gh auth token | paddock rules set github --secret-stdin
  paddock rules set tickets --hosts api.tickets.example --methods GET \\
    --env TICKETS_TOKEN --secret-stdin`;

export function addRules(program: Command, cli: Cli): void {
  const rules = program.command("rules").description("list or set egress rules, which hold the API keys");

  rules
    .command("ls", { isDefault: true })
    .alias("list")
    .description("list the rules that a sandbox can carry")
    .action(async () => {
      const { items } = await cli.paddock.listEgressRules();
      await cli.result({ items }, table(items, COLUMNS, "No rules."));
    });

  rules
    .command("set")
    .description("create or change a rule, or give it a secret")
    .argument("<name>")
    .option("--secret-stdin", "read its secret from a pipe, or ask for it unseen")
    .option("--hosts <hosts>", "such as api.example.com or '*.example.com'", asWords)
    .option("--methods <methods>", "only these, such as GET,HEAD", asWords)
    .option("--paths <paths>", "only these, such as '/v1/*'", asWords)
    .option("--upstream <url>", "send its requests here instead")
    .option("--git", "it is for a git host: guard what may be fetched and pushed")
    .option("--provider-fetches", "let a model provider connect to other hosts, as for a web search")
    .option("--no-provider-fetches", "take that back")
    .option("--header <name>", "the header that carries the secret; by default, authorization")
    .addOption(new Option("--scheme <scheme>", "how the header carries it").choices(["raw", "bearer", "basic"]))
    .option("--env <NAME>", "the variable that gets a placeholder for it")
    .addHelpText("after", EXAMPLES)
    .action(async (name: string, options: SetOptions) => {
      const rule = await setRule(cli, name.toLowerCase(), options);
      await cli.result(rule, table([rule], COLUMNS, ""));
    });

  rules
    .command("rm")
    .description("delete a rule of yours, and its secret")
    .argument("<name>")
    .action(async (name: string) => {
      await cli.paddock.deleteEgressRule({ name });
      screen.say(`Deleted ${name}.`);
      await cli.result({ deleted: [name] });
    });

  addGrants(rules, cli);
}

export async function setRule({ paddock }: Cli, name: string, options: SetOptions): Promise<EgressRule> {
  const old = (await paddock.listEgressRules()).items.find((rule) => rule.name === name);
  const {
    hosts = old?.hosts,
    methods = old?.methods,
    paths = old?.paths,
    providerFetches = old?.providerFetches,
  } = options;
  // A built-in rule's upstream and header go with the Worker's secrets, such as a gateway's token.
  const own = old?.source === "owner" ? old : undefined;
  const upstream = options.upstream ?? own?.upstream;
  if (!hosts) throw misuse(`There is no rule ${name} yet, so give its --hosts.`);
  const provider = old?.provider;
  const git = old?.git ?? (options.git ? {} : undefined);

  const value = options.secretStdin ? await readSecret(`The secret for ${name} (not shown):`) : undefined;
  if (value === "") throw misuse("The secret is empty, so nothing was changed.");
  const hasCredential = value !== undefined || old?.credential || options.header || options.scheme || options.env;
  const credential = hasCredential
    ? { ...credentialPlace(git !== undefined, own?.credential ?? usualPlace(name, old), options), value }
    : undefined;
  return paddock.putEgressRule({ name, hosts, methods, paths, upstream, git, provider, providerFetches, credential });
}

/** Where a model provider wants its key. */
function usualPlace(name: string, rule: EgressRule | undefined): Place | undefined {
  const format = rule?.provider?.format ?? (isProviderName(name) ? PROVIDERS[name].formats[0] : undefined);
  return format && WIRE_FORMATS[format].keyPlace;
}

function credentialPlace(isGit: boolean, kept: Place | undefined, options: SetOptions): Place {
  const header = options.header?.toLowerCase() ?? kept?.header ?? "authorization";
  const usual = header !== "authorization" ? "raw" : isGit ? "basic" : "bearer";
  return {
    header,
    scheme: options.scheme ?? (header === kept?.header ? kept.scheme : usual),
    env: options.env ?? kept?.env,
  };
}
