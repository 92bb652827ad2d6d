import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { afterAll, afterEach, expect, test } from "vitest";
import { run } from "../../scripts/local/shell.ts";
import { startNpmRegistry } from "../../scripts/mocks/npm-registry.ts";
import { folderWith, sh } from "../e2e/cli/support.ts";
import { GREETING } from "../e2e/repository/support.ts";
import { newOwner } from "../e2e/support/paddock.ts";

const paddock = newOwner();
const registry = await startNpmRegistry();
afterAll(() => registry.close());
afterEach(() => paddock.deleteAll());
await paddock.putEgressRule(registry.rule);

/** Copies a package from this machine's registry to the mock. */
async function mirror(spec, changes = {}) {
  const folder = folderWith();
  await run(["npm", "pack", "--silent", "--prefer-offline", `--pack-destination=${folder}`, spec]);
  sh(folder, "tar -xf *.tgz --strip-components=1; rm *.tgz");
  const paths = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
  const { "package.json": manifest, ...files } = Object.fromEntries(
    paths.map((path) => [relative(folder, path), readFileSync(path)]),
  );
  await registry.publish({ ...JSON.parse(manifest), ...changes }, files);
}

await Promise.all([
  registry.publish({ name: "greeting", version: "1.0.0" }, { "index.js": 'module.exports = "hello"' }),
  ...["pnpm@10.18.0", "yarn@1.22.22", "@yarnpkg/cli-dist@4.9.2", "bun@1.2.21"].map((spec) => mirror(spec)),
  // The mock keeps no modes, and npm makes a `bin` executable.
  mirror(`@oven/bun-linux-${process.arch === "arm64" ? "aarch64" : "x64"}@1.2.21`, {
    bin: { "bun-itself": "bin/bun" },
  }),
]);

// What the built-in rule sets for a deployment with a mirror.
const MIRROR = {
  NPM_CONFIG_GLOBALCONFIG: "/opt/paddock/npmrc",
  PADDOCK_NPM_REGISTRY: registry.env.NPM_CONFIG_REGISTRY,
};

test.for([
  { packageManager: "pnpm@10.18.0", frozen: "pnpm install --frozen-lockfile" },
  { packageManager: "yarn@1.22.22", frozen: "yarn install --frozen-lockfile" },
  { packageManager: "yarn@4.9.2", frozen: "yarn install --immutable", prefix: "yarn" },
  { packageManager: "bun@1.2.21", frozen: "bun install --frozen-lockfile" },
])("$packageManager installs from the mirror when it is named, and from its lockfile alone", async (each) => {
  const { packageManager, frozen, prefix = "" } = each;
  const sandbox = await paddock.create({ env: MIRROR, egress: { rules: ["npm"] } });

  async function installWith(fields) {
    const manifest = JSON.stringify({ name: "site", dependencies: { greeting: "1.0.0" }, ...fields }, null, 2);
    await sandbox.writeFile({ path: "package.json", body: `${manifest}\n` });
    await sandbox.registerCheckout();
    const install = await sandbox.installDependencies({ wait: true });
    expect(install.status, install.untrustedOutput).toBe("installed");
    expect(await sandbox.sh(`${prefix} ${GREETING}`)).toBe("hello");
    return install.command;
  }

  await installWith({ packageManager });
  // Leaves a lockfile, and neither the packages, nor their cache, nor the package manager.
  await sandbox.sh(`rm -rf node_modules; ${packageManager.split("@")[0]} install`);
  await sandbox.sh("rm -rf node_modules .pnp.* .yarn ~/.local ~/.cache ~/.yarn ~/.bun");
  expect(await installWith({})).toContain(frozen);
  expect((await sandbox.gitStatus()).files).toEqual([]);
});

test("a pnpm workspace with no lockfile is installed by pnpm", async () => {
  const sandbox = await paddock.create({ env: MIRROR, egress: { rules: ["npm"] } });
  await sandbox.sh(`mkdir -p packages/words; echo 'module.exports = "linked"' > packages/words/index.js
    echo '{"name": "words", "version": "1.0.0"}' > packages/words/package.json
    echo '{"name": "site", "dependencies": {"words": "workspace:*"}}' > package.json
    echo 'packages: ["packages/*"]' > pnpm-workspace.yaml`);
  await sandbox.registerCheckout();
  const install = await sandbox.installDependencies({ wait: true });
  expect([install.status, install.command], install.untrustedOutput).toEqual([
    "installed",
    expect.stringContaining("pnpm"),
  ]);
  expect(await sandbox.sh(`node -p 'require("words")'`)).toBe("linked");
});
