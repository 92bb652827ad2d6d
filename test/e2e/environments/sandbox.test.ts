import { afterAll, describe, expect, test } from "vitest";
import { startGitHost } from "../../../scripts/mocks/git-host.ts";
import { newOwner } from "../support/paddock.ts";
import { packageMirrors } from "./support.ts";

const paddock = newOwner();
const mirrors = await packageMirrors({ conda: [["postgresql=17", "redis-server", "pv"]] });
const host = await startGitHost();
afterAll(() => host.close());
await Promise.all([mirrors.useFor(paddock), paddock.putEgressRule(host.rule())]);

/** As Windows saves it. The two services are those of the docs. */
const FILE = `\uFEFF{
  // What the tests need.
  "packages": ["tree"],
  "tools": { "postgresql": "17", "redis": "latest" },
  "services": {
    "db": { "command": "[ -d ~/db ] || initdb ~/db; postgres -D ~/db", "port": 5432 },
    "cache": { "command": "redis-server --dir ~ --appendonly yes", "port": 6379 },
  },
  "setup": "createdb app && psql -c 'create table notes (text text)' && date +%N > built.txt",
  "env": { "PGDATABASE": "app", "FROM": "file" },
}`.replaceAll("\n", "\r\n");

const SETTINGS = { repo: { url: "acme/app" }, environment: { env: { FROM: "caller" } }, autosave: false };
const DATA = "psql -Atc 'select text from notes'; redis-cli get note";
const stepsOf = async (sandbox) => (await sandbox.getEnvironment()).steps.map(({ name }) => name);

describe.sequential("a repository's paddock.json", () => {
  let sandbox;
  let built;

  test("gives a sandbox packages, tools, set-up, services and variables", async () => {
    await host.create("acme/app", { "paddock.json": FILE });
    sandbox = await paddock.create(SETTINGS);
    await sandbox.sh(`tree --version; psql -c "insert into notes values ('kept')"; redis-cli set note kept`);
    expect(await sandbox.sh("echo $FROM $PGDATABASE; which psql")).toBe("caller app\n/opt/tools/shared/bin/psql");
    expect(await sandbox.getEnvironment()).toMatchObject({
      status: "ready",
      services: [
        { name: "db", running: true, untrustedOutput: expect.stringContaining("ready to accept connections") },
        { name: "cache", running: true },
      ],
    });
    expect(await stepsOf(sandbox)).toEqual(["packages", "tools", "setup", "service db", "service cache"]);
    built = await sandbox.sh("cat built.txt");
    expect(await (await sandbox.diff()).text()).toBe("");
  }, 240_000);

  test("the agent adds a package and a tool without root", async () => {
    await sandbox.sh("sudo apt-get update && sudo apt-get install -y hello && paddock-tool add pv postgresql");
    expect(await sandbox.sh("hello | pv -q; psql --version")).toMatch(/^Hello, world!\npsql \S+ 17\./);
    const { added, suggestion } = await sandbox.getEnvironment();
    expect(added).toEqual({ packages: ["hello"], tools: { pv: "latest" } });
    expect(JSON.parse(suggestion)).toEqual({
      packages: ["tree", "hello"],
      tools: { postgresql: "17", redis: "latest", pv: "latest" },
    });
  });

  test("a wake from a backup puts all of it back, and the services have their data", async () => {
    await sandbox.wake({ from: "backup" });
    expect(await sandbox.sh(`${DATA}; hello | pv -q; cat built.txt`)).toBe(`kept\nkept\nHello, world!\n${built}`);
    await sandbox.delete();
  }, 180_000);

  test("a rebuild that fails says why, and the next sandbox starts from the last good base", async () => {
    await host.commit("acme/app", { "paddock.json": '{ "tools": { "postgresql": "99" } }' });
    await expect(paddock.create(SETTINGS)).rejects.toMatchObject({
      code: "setup_failed",
      message: expect.stringMatching(/^The install of tools \(postgresql 99\).*does not exist/s),
    });

    await host.git("acme/app", "update-ref", "refs/heads/main", "main~");
    const requests = mirrors.requests();
    sandbox = await paddock.create(SETTINGS);
    expect(await sandbox.sh(`tree --version > /dev/null; cat built.txt; ${DATA}`)).toBe(built);
    expect(await stepsOf(sandbox)).toEqual(["service db", "service cache"]);
    expect(mirrors.requests()).toBe(requests);
    expect(await (await sandbox.diff()).text()).toBe("");
  });

  test("a change of the environment applies at once, and names what is wrong with it", async () => {
    const fail = async (environment) => {
      await sandbox.update({ environment });
      return sandbox.prepareEnvironment().catch(({ code, message }) => `${code}: ${message}`);
    };
    const deaf = { command: "echo no luck; sleep 600", port: 4000, timeoutMs: 1500 };
    expect(await fail({ services: { deaf } })).toMatch(
      /^setup_failed: The service deaf did not listen on port 4000 within 1500 ms/,
    );
    expect(await fail({ services: { gone: { command: "echo no luck; exit 3", port: 4000 } } })).toBe(
      "setup_failed: The service gone ended with exit code 3 before it listened on port 4000.\nno luck",
    );
    expect(await sandbox.getEnvironment()).toMatchObject({ status: "failed" });
    expect(await sandbox.sh("redis-cli ping")).toBe("PONG");
  });
});
