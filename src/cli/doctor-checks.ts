import type { SandboxClient } from "../client/index.ts";
import { randomId } from "../protocol/ids.ts";
import { MIB } from "../protocol/limits/units.ts";
import { plural, size } from "../protocol/quantities.ts";
import { collect } from "./collect.ts";

/** What a check saw, or why it could see nothing. */
export type Finding = string | { readonly unproved: string };

interface Check {
  readonly name: string;
  /** Throws if what it saw is wrong. */
  run(sandbox: SandboxClient): Promise<Finding>;
}

/** Under a name that can never be registered, so that no request of ours reaches anyone. */
const HOST = "paddock-doctor.test";
const NONE = "0000000000000000";
const CHECK_MS = 120_000;
const AT_ONCE = 10;
const SPARSE_BYTES = 32 * 1024 * MIB;
/** Served by neither Anthropic nor OpenAI. The list is not complete. */
const UNSERVED_COUNTRIES = ["BY", "CN", "HK", "MO", "RU"];

const UNPRIVILEGED = {
  Uid: "10001 10001 10001 10001",
  Gid: "10001 10001 10001 10001",
  CapInh: NONE,
  CapPrm: NONE,
  CapEff: NONE,
  CapBnd: NONE,
  CapAmb: NONE,
  NoNewPrivs: "1",
};

/** Each prints 403 only if it has verified the certificate, and then been refused by Paddock. */
const TLS_CLIENTS = {
  curl: `curl -sS -o /dev/null -w '%{http_code}' https://${HOST}/`,
  node: `node -e 'fetch("https://${HOST}/").then((r) => console.log(r.status), (e) => console.log(String(e.cause)))'`,
  python: `python3 -c 'import http.client as h; c = h.HTTPSConnection("${HOST}"); c.request("GET", "/"); print(c.getresponse().status)'`,
  git: `git ls-remote https://${HOST}/a/b 2>&1 | tail -n 1`,
};

async function outputOf(sandbox: SandboxClient, command: string): Promise<string> {
  const { stdout, stderr, outcome } = await sandbox.exec({ command, timeoutMs: CHECK_MS });
  return outcome === "exited" ? `${stdout} ${stderr}`.trim() : outcome;
}

function ensure(holds: unknown, fault: string): void {
  if (!holds) throw new Error(fault);
}

async function privileges(sandbox: SandboxClient): Promise<string> {
  const status = (await outputOf(sandbox, "cat /proc/self/status")).replaceAll("\t", " ").split("\n");
  for (const [field, wanted] of Object.entries(UNPRIVILEGED)) {
    const line = status.find((each) => each.startsWith(`${field}:`));
    ensure(line === `${field}: ${wanted}`, `A command has "${line}", and should have ${wanted}.`);
  }
  const reach = await outputOf(
    sandbox,
    "kill -0 1 2>/dev/null && echo signal; cat /proc/1/environ &>/dev/null && echo read; true",
  );
  ensure(reach === "", `A command can ${reach.replace("\n", " and ")} root's process.`);
  return "commands run as uid 10001, with no capability and no way to gain one";
}

async function defaultDeny(sandbox: SandboxClient): Promise<string> {
  const status = await outputOf(sandbox, `curl -sS -o /dev/null -w '%{http_code}' http://${HOST}/denied`);
  ensure(status === "403", `A request that no rule allows should get 403, and got: ${status}`);
  const { items } = await sandbox.audit({ host: HOST, decision: "denied" });
  ensure(
    items.some(({ path }) => path === "/denied"),
    "The request was refused, but is not in the audit log.",
  );
  return "a request with no rule is refused and audited";
}

/** Only a `host:port` that really listens can show anything: a connection to any other fails anyway. */
async function shutPorts(sandbox: SandboxClient, probe: string | undefined): Promise<Finding> {
  if (!probe) return { unproved: "to see that other ports are shut, name a listener with --probe host:port" };
  const connecting = `timeout 5 bash -c ': < /dev/tcp/${probe.replace(":", "/")}' 2>/dev/null && echo open || echo shut`;
  ensure((await outputOf(sandbox, connecting)) === "shut", `A plain TCP connection to ${probe} got through.`);
  return `${probe} cannot be reached`;
}

async function caTrust(sandbox: SandboxClient): Promise<string> {
  for (const [client, command] of Object.entries(TLS_CLIENTS)) {
    const said = await outputOf(sandbox, command);
    ensure(/\b403$/.test(said), `${client} did not get through TLS: ${said.slice(-300)}`);
  }
  return `${Object.keys(TLS_CLIENTS).join(", ")} verify intercepted HTTPS with no flags`;
}

/** Cloudflare holds a Worker to six open connections. If that counted the daemon's, long commands would block all else. */
async function manyAtOnce(sandbox: SandboxClient): Promise<string> {
  const command = `touch /tmp/doctor-$$; until [ $(ls /tmp/doctor-* | wc -l) = ${AT_ONCE} ]; do sleep 0.1; done; echo met`;
  const ends = await Promise.all(Array.from({ length: AT_ONCE }, () => outputOf(sandbox, command)));
  ensure(
    ends.every((end) => end === "met"),
    `Of ${AT_ONCE} commands that wait for each other, not all could run at once.`,
  );
  return `${AT_ONCE} commands run at once`;
}

async function restores(sandbox: SandboxClient, source: "snapshot" | "backup"): Promise<string> {
  const path = `doctor/${source}`;
  const body = randomId(4096);
  await sandbox.writeFile({ path, body, mode: "750" });
  await sandbox.sleep();
  const after = (await collect(await sandbox.events({ follow: false }))).at(-1)?.cursor;
  await sandbox.wake(source === "backup" ? { from: "backup" } : {});

  const restored = (await collect(await sandbox.events({ after, follow: false }))).find(
    (event) => event.type === "sandbox.restored",
  );
  ensure(
    restored?.source === source,
    `It woke from ${restored ? `its ${restored.source}` : "nothing"}. ${restored?.reason ?? ""}`,
  );
  const found = await outputOf(sandbox, `stat -c '%a %u' ${path}; cat ${path}`);
  ensure(found === `750 10001\n${body}`, `A file did not come back as it was: ${found.slice(0, 100)}`);
  return `a file, its mode and its owner come back from ${source === "backup" ? "R2" : "a snapshot"}`;
}

/** The file is larger than any instance's disk, so it comes back only if its holes do. */
async function holes(sandbox: SandboxClient): Promise<string> {
  await outputOf(sandbox, `truncate -s ${SPARSE_BYTES - 3} sparse; printf end >> sparse`);
  await sandbox.wake({ from: "backup" });
  const found = await outputOf(sandbox, "stat -c %s sparse; du -m sparse | cut -f1; tail -c 3 sparse; rm sparse");
  ensure(found === `${SPARSE_BYTES}\n1\nend`, `A sparse file did not come back as it was: ${found.slice(0, 100)}`);
  return `a sparse file of ${size(SPARSE_BYTES)} comes back from R2 with its holes`;
}

/** Reports on the starts that the other checks have caused. */
async function starts(sandbox: SandboxClient): Promise<string> {
  const events = await collect(await sandbox.events({ follow: false }));
  const states = events.filter((event) => event.type === "sandbox.state");
  const failed = states.find(({ state }) => state === "failed");
  ensure(!failed, String(failed?.failure));
  const times = states.flatMap(({ state, at }, index) =>
    state === "starting" ? [Date.parse(states[index + 1]?.at ?? at) - Date.parse(at)] : [],
  );
  const retries = events.filter(({ type }) => type === "sandbox.start_retried").length;
  const slowest = (Math.max(...times) / 1000).toFixed(1);
  return `${plural(times.length, "start")}, the slowest in ${slowest} s; stuck or refused, and tried again: ${retries}`;
}

export function judgeCountry(country: string | undefined): Finding {
  if (!country) return { unproved: "the platform does not say where the container runs" };
  const advice = "Choose a region, as with `paddock location enam`.";
  ensure(!UNSERVED_COUNTRIES.includes(country), `It runs in ${country}, which model providers refuse. ${advice}`);
  return `the container runs in ${country}`;
}

export function checksFor(probe: string | undefined): Check[] {
  return [
    { name: "privileges", run: privileges },
    { name: "egress", run: defaultDeny },
    { name: "ports", run: (sandbox) => shutPorts(sandbox, probe) },
    { name: "CA trust", run: caTrust },
    { name: "commands", run: manyAtOnce },
    { name: "snapshot", run: (sandbox) => restores(sandbox, "snapshot") },
    { name: "backup", run: (sandbox) => restores(sandbox, "backup") },
    { name: "holes", run: holes },
    { name: "starts", run: starts },
    { name: "location", run: async (sandbox) => judgeCountry((await sandbox.wake({})).country) },
  ];
}
