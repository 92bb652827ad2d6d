import { afterAll, beforeAll, expect, test } from "vitest";
import { startGitHost } from "../../../scripts/mocks/git-host.ts";
import { newOwner } from "../support/paddock.ts";

const paddock = newOwner();
const GIT = "git -c user.name=Agent -c user.email=agent@example.test";
let host;
let sandbox;

const refs = (name = "acme/app") => host.git(name, "for-each-ref", "--format=%(refname) %(objectname)");

beforeAll(async () => {
  host = await startGitHost({ api: (_, response) => response.end("{}") });
  await Promise.all(["acme/app", "acme/other"].map((name) => host.create(name)));
  await host.create("acme/public", undefined, { public: true });
  await paddock.putEgressRule({ ...host.rule("forge", ["git.test", "api.git.test"]), git: {} });
  sandbox = await paddock.create({ repo: { url: "https://git.test/acme/app" }, agentPush: true });
  await sandbox.sh(`head -c 5M /dev/urandom > large && git add large && ${GIT} commit -qm Large && git tag v1`);
});

afterAll(() => host.close());

test.each([
  ["main", "HEAD:main", /\[remote rejected\] HEAD -> main \(Paddock: .*only to the branches paddock\/\*\)/],
  ["a tag", "v1", /\[remote rejected\] v1 -> v1 \(Paddock: /],
  ["its own branch together with main", "HEAD:refs/heads/paddock/a HEAD:main", /paddock\/a \(Paddock: Another ref/],
])("a push to %s is refused in git's own words, and audited", async (_, refspec, message) => {
  const [before, since] = [await refs(), new Date().toISOString()];
  const { exitCode, stderr } = await sandbox.exec({ command: `git push origin ${refspec}` });
  expect([exitCode, stderr]).toEqual([1, expect.stringMatching(message)]);
  expect(await refs()).toBe(before);
  expect((await sandbox.audit({ decision: "denied", since })).items).toMatchObject([
    { rule: "forge", path: expect.stringMatching(/git-receive-pack$/), reason: expect.stringContaining("refs/") },
  ]);
});

test("a push of 5 MiB moves its own branch, with the token on the probe and on the chunked request", async () => {
  const from = host.requests.length;
  const commit = await sandbox.sh("git push -q origin HEAD:refs/heads/paddock/large && git rev-parse HEAD");
  expect(await refs()).toContain(`refs/heads/paddock/large ${commit}`);
  const authorization = `Basic ${btoa(`x-access-token:${host.token}`)}`;
  expect(
    host.requests
      .slice(from)
      .filter(({ url }) => url.endsWith("/git-receive-pack"))
      .map(({ headers }) => ({ headers })),
  ).toMatchObject([
    { headers: { authorization, "content-length": "4" } },
    { headers: { authorization, "transfer-encoding": "chunked" } },
  ]);
  const lastPush = async () => (await sandbox.audit()).items.find(({ path }) => path.endsWith("/git-receive-pack"));
  await expect.poll(async () => (await lastPush()).requestBytes).toBeGreaterThan(5 * 2 ** 20);
});

test("a branch cannot be deleted until the rule allows it", async () => {
  const remove = () => sandbox.exec({ command: "git push origin :paddock/large" });
  expect((await remove()).stderr).toContain("may not delete refs");
  await paddock.putEgressRule({ ...host.rule("forge", ["git.test", "api.git.test"]), git: { deletions: true } });
  expect(await remove()).toMatchObject({ exitCode: 0 });
  expect(await refs()).not.toContain("paddock/large");
});

test("other repositories and the host's API get no token", async () => {
  const [before, from] = [await refs("acme/other"), host.requests.length];
  const failure = async (command) => (await sandbox.exec({ command })).stderr;
  expect(await failure("git push https://git.test/acme/other.git HEAD:refs/heads/paddock/a")).toMatch(
    /remote: This sandbox may push only to its own checkouts/,
  );
  expect(await failure("git ls-remote https://git.test/acme/other")).toMatch(/remote: git.test wants a credential/);
  expect(await sandbox.sh("git ls-remote https://git.test/acme/public")).toContain("refs/heads/main");
  expect(await sandbox.sh("curl -s -H 'Authorization: Bearer mine' https://api.git.test/repos/acme/app")).toBe("{}");
  expect(await sandbox.sh("curl -s -d '{}' https://api.git.test/graphql")).toContain("egress_denied");

  expect(await refs("acme/other")).toBe(before);
  expect(host.requests.slice(from).filter(({ headers }) => headers.authorization)).toEqual([]);
  const { items } = await sandbox.audit({ decision: "denied" });
  expect(items.map(({ path }) => path)).toContain("/acme/other.git/info/refs");
});
