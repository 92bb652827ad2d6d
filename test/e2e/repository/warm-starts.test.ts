import { afterEach, beforeAll, expect, test } from "vitest";
import { newOwner } from "../support/paddock.ts";
import { GREETING, useHosts } from "./support.ts";

const paddock = newOwner();
let gate;
const { host, registry, projectWith, addSubmodule } = await useHosts(paddock, { gate: () => gate?.promise });

function create(settings = {}) {
  return paddock.create({ repo: { url: "acme/site" }, env: registry.env, ...settings });
}

async function installed(sandbox) {
  const checkoutOf = async () => (await sandbox.get()).checkouts[0];
  await expect.poll(checkoutOf).toMatchObject({ install: { status: "installed" } });
  const { warmStart, install } = await checkoutOf();
  return { warmStart, skipped: install.skipped ?? false };
}

beforeAll(async () => host.create("acme/site", await projectWith("1.0.0")));
afterEach(() => paddock.deleteAll());

test("a disk that a command touched during the install is not kept, and an untouched one is", async () => {
  gate = Promise.withResolvers();
  const touched = await create();
  await touched.sh("echo private > ~/note");
  gate.resolve();
  await installed(touched);
  expect((await touched.get()).checkouts[0]).toMatchObject({
    leavesWarmStart: { applies: false, reason: expect.stringContaining("a command") },
    submoduleTrust: { applies: true },
  });

  const clean = await create();
  expect(await installed(clean)).toEqual({ warmStart: false, skipped: false });
  expect((await clean.get()).checkouts[0].leavesWarmStart).toMatchObject({ applies: true });
  await clean.sh("echo private | tee note ~/note");
  await clean.sleep();
  expect((await paddock.listAllCheckpoints()).items).toEqual([]);
});

test("the next sandbox fetches the new commit, installs nothing, and has nothing of the first's work", async () => {
  const base = await host.commit("acme/site", { "new.txt": "new\n" }, { branch: "feature" });
  const asked = registry.requests.length;
  const sandbox = await create({ repo: { url: "https://github.com/acme/site/", ref: "feature" } });
  expect((await sandbox.get()).checkouts).toMatchObject([
    { warmStart: true, base, branch: "feature", install: { status: "installed", skipped: true } },
  ]);
  expect(await sandbox.sh(`${GREETING}; cat new.txt; test ! -e note -a ! -e ~/note`)).toBe("1.0.0\nnew");
  expect(registry.requests).toHaveLength(asked);
});

test("other variables get no warm start, and rules that cannot fetch the repository get no sandbox", async () => {
  const other = await create({ env: { ...registry.env, STAGE: "other" } });
  expect((await other.get()).checkouts[0].warmStart).toBe(false);

  const rule = host.rule();
  await paddock.putEgressRule({ ...rule, credential: { ...rule.credential, value: "made-up-revoked-token" } });
  await expect(create()).rejects.toMatchObject({ code: "credential_refused" });
  await paddock.putEgressRule(rule);
});

test("a changed lockfile is installed anew", async () => {
  await host.commit("acme/site", await projectWith("2.0.0"));
  const sandbox = await create();
  expect(await installed(sandbox)).toEqual({ warmStart: true, skipped: false });
  expect(await sandbox.sh(GREETING)).toBe("2.0.0");
});

test("a new submodule is taken only from a fresh clone", async () => {
  await host.create("acme/theme", { "theme.txt": "theme\n" });
  await addSubmodule("acme/site", "theme", "acme/theme", "../theme");
  const sandbox = await create();
  expect((await sandbox.get()).checkouts).toMatchObject([
    { warmStart: false, readable: ["https://github.com/acme/theme"] },
  ]);
  expect(await sandbox.sh("cat theme/theme.txt")).toBe("theme");
});
