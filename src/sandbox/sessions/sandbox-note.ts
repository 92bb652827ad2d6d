import type { ResolvedEnvironment } from "../../protocol/environment/environment.ts";
import { ARTIFACTS } from "../../protocol/fields.ts";
import { shortened } from "../../protocol/plain-text.ts";

/** How much of each list the note shows. It stays short, because it is sent with every call to the model. */
const LISTED = 40;
const CHECK_CHARS = 500;

interface Facts {
  readonly environment: ResolvedEnvironment;
  readonly hosts: readonly string[];
  /** The egress rules that the sandbox carries. */
  readonly rules: readonly string[];
}

/** Tells an agent where it is, so that it spends no turns on finding out. It holds no variable's value. */
export function sandboxNote({ environment, hosts, rules }: Facts): string {
  const { tools, packages, services, env, browser, check } = environment;
  const reach = hosts.includes("*") ? "any public host" : `only these hosts: ${listed(hosts) || "none"}`;
  const lines = [
    "Tools: Node 24, Python 3, git and a C compiler.",
    sentence(
      "Also installed, and first on PATH",
      Object.entries(tools).map((tool) => tool.join(" ")),
    ),
    sentence("Debian packages", packages),
    sentence(
      "Services that are started for you",
      Object.entries(services).map(([name, { port }]) => (port ? `${name} on localhost:${port}` : name)),
    ),
    sentence("Variables that are set for the project", Object.keys(env)),
    rules.includes("debian") &&
      "To get a Debian package: `sudo apt-get install -y <package>`. Nothing else runs under sudo.",
    rules.includes("conda") &&
      "To get a toolchain or a database from conda-forge: `paddock-tool add <name>[@version]`.",
    `Network: HTTP and HTTPS, to ${reach}. Credentials are added on the way out, so you need none.`,
    !hosts.includes("*") &&
      "Any other host answers 403. Do not look for a way round: name the host in your answer, and the user can allow it.",
    browser &&
      "Browser: except while planning, the `browser` tools drive a headless Chromium, which can open your own servers on localhost.",
    `Put screenshots, reports and other files for the user in ${ARTIFACTS}, which is no part of the diff.`,
    check && `Unless you are told of another check, your work must pass: ${shortened(check, CHECK_CHARS)}`,
  ];
  return [
    "You work in a Paddock sandbox: a Debian container, without root and without Docker.",
    ...lines.flatMap((line) => (line ? `- ${line}` : [])),
  ].join("\n");
}

function sentence(subject: string, items: readonly string[]): string | undefined {
  return items.length > 0 ? `${subject}: ${listed(items)}.` : undefined;
}

function listed(items: readonly string[]): string {
  const more = items.length > LISTED ? ` and ${items.length - LISTED} more` : "";
  return items.slice(0, LISTED).join(", ") + more;
}
