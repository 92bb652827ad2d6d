import { readFile } from "node:fs/promises";
import { beforeAll, expect, test } from "vitest";
import { newOwner, platform } from "../support/paddock.ts";
import { GREETING, useHosts } from "./support.ts";

const paddock = newOwner();
const { host, registry, projectWith, addSubmodule } = await useHosts(paddock);
const failureOf = (call) =>
  call.then(
    () => expect.unreachable(),
    ({ code, message }) => ({ code, message }),
  );
let sandbox, base;

beforeAll(async () => {
  await host.create("acme/site", await projectWith("1.0.0"));
  for (const name of ["theme", "secrets", "docs"]) await host.create(`acme/${name}`, { [`${name}.txt`]: `${name}\n` });
  base = await addSubmodule("acme/site", "theme", "acme/theme", "git@github.com:acme/theme.git");
  await addSubmodule("acme/docs", "secrets", "acme/secrets", "../secrets.git");
  sandbox = await paddock.create({ repo: { url: "git@github.com:acme/site.git" }, env: registry.env });
});

test("the repository is at /workspace with its private submodule, even after a crash at once", async () => {
  await sandbox.killContainer();
  await expect.poll(async () => (await sandbox.get()).lastRollback).toBeDefined();
  expect((await sandbox.listCheckouts()).items).toMatchObject([
    {
      path: "/workspace",
      url: "https://github.com/acme/site",
      branch: "main",
      base,
      readable: ["https://github.com/acme/theme"],
    },
  ]);
  expect(await sandbox.sh("cat theme/theme.txt")).toBe("theme");
});

test("its dependencies are installed, and are no part of the diff", async () => {
  expect(await sandbox.installDependencies({ wait: true })).toMatchObject({ status: "installed" });
  expect(await sandbox.sh(GREETING)).toBe("1.0.0");
  expect(await (await sandbox.diff()).text()).toBe("");
});

test.for([
  [{ url: "acme/nope" }, "repository_not_found"],
  [{ url: "acme/secrets", ref: "nope" }, "ref_not_found"],
  [{ url: "https://elsewhere.test/acme/site" }, "egress_denied"],
  // Something has run by now, so `.gitmodules` is no longer believed.
  [{ url: "acme/docs" }, "egress_denied"],
])("a clone of %j fails with %s, and leaves neither a folder nor the token's use", async ([source, code]) => {
  expect((await failureOf(sandbox.addCheckout({ ...source, path: "more" }))).code).toBe(code);
  await sandbox.sh("test ! -e more && ! git ls-remote https://github.com/acme/secrets");
});

test("another owner's repository cannot have a private one fetched as its submodule", async () => {
  await host.create("mallory/bait");
  await addSubmodule("mallory/bait", "loot", "acme/secrets", "https://github.com/acme/secrets");
  expect(await failureOf(paddock.create({ repo: { url: "mallory/bait" } }))).toEqual({
    code: "egress_denied",
    message: expect.stringContaining("Name it in alsoRead"),
  });
});

test("nor can a pull request to the owner's own repository", async () => {
  const start = await host.create("acme/open");
  await addSubmodule("acme/open", "loot", "acme/secrets", "https://github.com/acme/secrets");
  await host.git("acme/open", "update-ref", "refs/pull/1/head", "main");
  await host.git("acme/open", "update-ref", "refs/heads/main", start);
  expect((await failureOf(paddock.create({ repo: { url: "acme/open", ref: "pull/1/head" } }))).code).toBe(
    "egress_denied",
  );
});

test("a second checkout has a diff of its own, and reads only what the caller named", async () => {
  const added = await sandbox.addCheckout({ url: "acme/docs", path: "docs", alsoRead: ["acme/secrets"] });
  expect(added).toMatchObject({ path: "/workspace/docs", install: { status: "none" } });
  const { advisories } = await sandbox.exec({ command: "echo more >> docs/docs.txt" });
  expect(advisories).toMatchObject([{ kind: "not_installed", path: "/workspace/docs" }]);
  expect((await sandbox.gitStatus({ path: "docs" })).files).toMatchObject([{ path: "docs.txt" }]);
  expect(await sandbox.gitStatus()).toMatchObject({ files: [], uncommitted: false });

  const push = await sandbox.exec({ command: "git push origin HEAD:refs/heads/paddock/x", cwd: "docs/secrets" });
  expect(push.stderr).toContain("may push only to its own checkouts");
  await sandbox.removeCheckout({ path: "docs" });
  await sandbox.sh("! git -C docs fetch");
});

test("a commit is pushed to the sandbox's own branch, and to no other", async () => {
  await sandbox.sh("echo fixed > fix.txt");
  const { commit } = await sandbox.gitCommit({
    message: "Fix it; $(id)",
    author: { name: "Ada", email: "ada@a.test" },
  });
  const branch = `paddock/${sandbox.id}`;
  expect(await sandbox.gitPush()).toEqual({ branch, commit, uncommitted: false });
  expect(await host.git("acme/site", "show", "--format=%an: %s", "--name-only", branch)).toBe(
    "Ada: Fix it; $(id)\n\nfix.txt",
  );
  expect(await failureOf(sandbox.gitPush({ branch: "main" }))).toEqual({
    code: "egress_denied",
    message: expect.stringContaining("may push only to the branches paddock/"),
  });
  expect(await (await sandbox.diff()).text()).toContain("+fixed");
});

test("the Worker opens a pull request once, and passes on why GitHub refuses one", async () => {
  const refused = await failureOf(sandbox.openPullRequest({ title: "Fix it", base: "nope" }));
  expect(refused).toEqual({ code: "invalid_argument", message: expect.stringMatching(/was pushed.*"field":"base"/) });
  expect(await sandbox.openPullRequest({ title: "Fix it", body: "Why" })).toMatchObject({ number: 1, created: true });
  expect(await sandbox.openPullRequest({ title: "Fix it" })).toMatchObject({ number: 1, created: false });
  expect(host.pullRequests).toMatchObject([
    { title: "Fix it", body: "Why", base: "main", head: `paddock/${sandbox.id}` },
  ]);
});

test("no token is in a file, a log, an error, an audit row or a checkpoint, whether it worked or not", async () => {
  const wrong = "made-up-wrong-token";
  const rule = host.rule();
  await paddock.putEgressRule({ ...rule, credential: { ...rule.credential, value: wrong } });
  const failures = [
    await failureOf(sandbox.addCheckout({ url: "acme/theme", path: "again" })),
    await failureOf(paddock.create({ name: "refused", repo: { url: "acme/theme" } })),
  ];
  expect(failures.map(({ code }) => code)).toEqual(["credential_refused", "credential_refused"]);
  expect((await paddock.listSandboxes()).items).toMatchObject([{ id: sandbox.id }]);

  const sent = host.requests.map(({ headers }) => headers.authorization?.split(" ")[1]).filter(Boolean);
  const secrets = [...new Set([host.token, wrong, ...sent])];
  const checkpoint = await sandbox.createCheckpoint();
  const told = [
    failures,
    checkpoint,
    await sandbox.get(),
    await sandbox.pastEvents(),
    await sandbox.audit({ limit: 1000 }),
  ];
  const seen = JSON.stringify(told) + (await readFile(platform.logFile, "utf8"));
  expect(secrets.filter((secret) => seen.includes(secret))).toEqual([]);

  const fork = await paddock.create({ from: checkpoint.id });
  const patterns = [...secrets, "module.exports = .1.0.0."].map((secret) => `-e '${secret}'`).join(" ");
  for (const each of [sandbox, fork]) {
    const found = await each.asRoot(
      `grep -rls -D skip ${patterns} /workspace /home /tmp /run /etc /var/log /root; true`,
    );
    expect(found.trim()).toBe("/workspace/node_modules/greeting/index.js");
  }
});
