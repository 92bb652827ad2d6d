import { afterAll, expect, onTestFinished, test } from "vitest";
import { startGitHost } from "../../../scripts/mocks/git-host.ts";
import { startUpstream } from "../../../scripts/mocks/upstream.ts";
import { newOwner } from "../support/paddock.ts";

const paddock = newOwner();
const FLAW = { id: 1, title: "A made-up flaw", severity: "high", vulnerable_versions: "<2", url: "https://npm.test/1" };
const registry = await startUpstream(({ method }, response) => {
  const reply = method === "POST" ? { greeting: [FLAW] } : { name: "greeting", versions: {} };
  response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(reply));
});
afterAll(() => registry.close());

const reads = { methods: ["GET", "HEAD"], upstream: registry.url };
await paddock.putEgressRule({ name: "npm", hosts: ["npm.test"], ...reads });
const env = { NPM_CONFIG_GLOBALCONFIG: "/opt/paddock/npmrc", PADDOCK_NPM_REGISTRY: "https://npm.test/" };
const sandbox = await paddock.create({ env, egress: { rules: ["npm"] } });

test("npm audit works under a rule that only reads", async () => {
  const manifest = { name: "site", dependencies: { greeting: "1.0.0" } };
  const lock = { lockfileVersion: 3, packages: { "": manifest, "node_modules/greeting": { version: "1.0.0" } } };
  await sandbox.writeFile({ path: "package.json", body: JSON.stringify(manifest) });
  await sandbox.writeFile({ path: "package-lock.json", body: JSON.stringify(lock) });
  expect((await sandbox.exec({ command: "npm audit" })).stdout).toContain(FLAW.title);
});

test("Yarn and Bun are told of a mirror, and of nothing else", async () => {
  const command = 'echo "$YARN_REGISTRY,$BUN_CONFIG_REGISTRY,$PADDOCK_NPM_MIRROR"';
  expect(await sandbox.sh(command)).toBe("https://npm.test/,https://npm.test/,https://npm.test/");
  await sandbox.update({ env: { PADDOCK_NPM_REGISTRY: await sandbox.sh("cat /opt/paddock/public-registry") } });
  expect(await sandbox.sh(command)).toBe(",,");
});

test("a denied request that is repeated is one entry in the audit log", async () => {
  await sandbox.sh("curl -s 'https://flood.test/a?[1-300]' > /dev/null");
  await expect.poll(async () => (await sandbox.audit({ host: "flood.test" })).items).toMatchObject([{ count: 300 }]);
});

test("Go's proxy is asked only for well-known modules and those of the starting commit", async () => {
  const git = await startGitHost();
  onTestFinished(() => git.close());
  await git.create("acme/site", { "go.mod": "module site\n\nrequire named.test/lib v1.0.0\n" });
  await paddock.putEgressRule(git.rule());
  await paddock.putEgressRule({ name: "go", hosts: ["proxy.golang.org"], ...reads });
  const cloned = await paddock.create({ repo: { url: "acme/site" }, egress: { rules: ["go", "github"] } });
  await cloned.sh("echo 'require out.test/secret v1.0.0' >> go.mod; git commit -qam More");

  const from = registry.requests.length;
  const replies = await cloned.sh(
    "curl -s 'https://proxy.golang.org/{named.test/lib,github.com/a/b,out.test/secret}/@v/list'",
  );
  expect(replies).toContain("Add out.test to the sandbox's egress.allow");
  const asked = registry.requests.slice(from).map(({ url }) => url);
  expect(asked).toEqual(["/named.test/lib/@v/list", "/github.com/a/b/@v/list"]);
});
