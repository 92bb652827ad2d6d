import { expect, test } from "vitest";
import { packageMirrors, serviceOf } from "../e2e/environments/support.ts";
import { sessionOf } from "../e2e/support/agents.ts";
import { autosave, crash } from "../e2e/support/saves.ts";
import { taskWorld } from "../e2e/tasks/support.ts";

const { host, model, newTeam, script } = await taskWorld();
const mirrors = await packageMirrors({ conda: [["postgresql=17", "redis-server", "pv"]] });

async function teamWith(file) {
  const team = await newTeam({ files: { "paddock.json": JSON.stringify(file) } });
  await mirrors.useFor(team.paddock);
  return team;
}

const stepsOf = async (sandbox) => (await sandbox.getEnvironment()).steps.map(({ name }) => name);

test("databases come up with their data after a sleep, a fork, a rollback, a reset and a crash", async () => {
  const { paddock } = await teamWith({});
  const sandbox = await paddock.create({
    environment: {
      tools: { postgresql: "17", redis: "latest" },
      setup: "sudo apt-get install -y hello && initdb ~/db",
      services: {
        cache: { command: "redis-server --dir ~ --appendonly yes", port: 6379 },
        db: { command: "postgres -D ~/db", port: 5432 },
      },
      env: { PGDATABASE: "postgres" },
    },
  });
  const read = (each) => each.sh("hello > /dev/null && psql -Atc 'select n from count' && redis-cli get n");
  const write = (n) => sandbox.sh(`psql -c 'update count set n = ${n}' && redis-cli set n ${n}`);
  await sandbox.sh("psql -c 'create table count as select 0 as n'");
  const requests = mirrors.requests();

  await write(1);
  await sandbox.sleep();
  expect(await read(sandbox)).toBe("1\n1");

  // The checkpoint is taken while both are being written to.
  await sandbox.startProcess({ command: "while :; do psql -c 'update count set n = n'; redis-cli incr other; done" });
  const { id: checkpoint } = await sandbox.createCheckpoint();
  expect(await read(await paddock.create({ from: checkpoint }))).toBe("1\n1");

  await write(2);
  await sandbox.rollBack({ checkpoint });
  expect(await read(sandbox)).toBe("1\n1");

  await sandbox.resetObject();
  expect(await read(sandbox)).toBe("1\n1");

  // Each automatic save is made under a load of transfers, and leaves the last snapshot behind.
  await sandbox.sh("pgbench -i -q");
  const sums = ["accounts", "tellers", "branches"].map((of) => `(select sum(${of[0]}balance) from pgbench_${of})`);
  for (const _ of [1, 2, 3]) {
    await sandbox.startProcess({ command: "pgbench -c 2 -T 300" });
    await expect.poll(async () => Number(await sandbox.sh(`psql -Atc 'select ${sums[0]}'`))).not.toBe(0);
    await autosave(paddock, sandbox);
    await crash(sandbox);
    expect(await read(sandbox)).toBe("1\n1");
    expect(new Set((await sandbox.sh(`psql -Atc 'select ${sums}'`)).split("|")).size).toBe(1);
  }
  expect(mirrors.requests()).toBe(requests);
}, 400_000);

test("a new commit runs only the set-up command again, and builds afresh if that cannot run twice", async () => {
  const file = { packages: ["tree"], setup: "test ! -e once || mkdir ~/made; mkdir -p ~/made; echo ran >> ~/runs" };
  const { paddock, name, repo } = await teamWith(file);
  await paddock.create({ repo });

  await host.commit(name, { "README.md": "New." });
  const second = await paddock.create({ repo });
  expect([await stepsOf(second), await second.sh("cat ~/runs")]).toEqual([["setup"], "ran\nran"]);
  expect(await stepsOf(await paddock.create({ repo }))).toEqual([]);

  await host.commit(name, { once: "" });
  const fresh = await paddock.create({ repo });
  expect([await stepsOf(fresh), await fresh.sh("cat ~/runs")]).toEqual([["packages", "setup"], "ran"]);
}, 400_000);

test("a repository's file grants no host, is not read unless trusted, and its failure names the denied host", async () => {
  const { paddock, repo } = await teamWith({ setup: "curl --silent --fail https://downloads.test/tool" });
  await expect(paddock.create({ repo })).rejects.toThrow(/exit code 22.*It was denied downloads\.test/s);
  const untrusted = await paddock.create({ repo: { ...repo, trusted: false } });
  expect((await untrusted.getEnvironment()).resolved.setup).toBeUndefined();
});

test("cancelling a task ends a set-up command that would run for an hour", async () => {
  const team = await teamWith({ setup: "sudo apt-get install -y tree; sleep 3600" });
  const requests = mirrors.requests();
  const task = await team.start({ prompt: script({ say: "Never said." }) });
  await expect.poll(mirrors.requests).toBeGreaterThan(requests);
  await task.call("cancelTask");
  expect(await task.settled()).toMatchObject({ status: "cancelled" });
  await task.call("deleteTask");
  expect((await team.paddock.listSandboxes()).items).toEqual([]);
});

test("a turn is refused in an environment that never worked, and told of a service that has broken since", async () => {
  const { paddock } = await teamWith({});
  const sandbox = await paddock.create({ autosave: false });
  await sandbox.update({ environment: { services: { site: serviceOf("page.txt", 3000) } } });
  const session = sessionOf(sandbox, (await sandbox.createSession({ agent: "claude" })).id);
  const refused = script({ say: "Never said." });
  expect(await session.run(refused)).toMatchObject({ code: "setup_failed", reason: expect.stringContaining("site") });
  expect(model.calls.filter(({ body }) => body.includes(refused))).toEqual([]);

  await sandbox.sh("echo up > page.txt");
  await session.finish(script({ run: "curl -s localhost:3000 > seen.txt; rm page.txt" }, { say: "Done." }));
  expect(await sandbox.sh("cat seen.txt")).toBe("up");

  await sandbox.sleep();
  await session.finish(script({ say: "Heard." }));
  expect(model.calls.at(-1).body).toContain("The service site ended with exit code 1 before it listened on port 3000");
});
