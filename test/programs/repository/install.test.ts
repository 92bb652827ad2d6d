import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { chooseInstall } from "../../../daemon/repository/tool/recipes.ts";
import { SUBFOLDERS_FAILED } from "../../../src/protocol/daemon/install.ts";
import { failureOf, newFolder, newRepository, run, sh, tool, write } from "./support.ts";

const TOOLS = ["go", "cargo", "mvn", "java", "bundle", "poetry"];
vi.stubEnv("PATH", `${process.env.PATH}:${newFolder(Object.fromEntries(TOOLS.map((name) => [name, ""])))}`);

const LINKED = JSON.stringify({ devDependencies: { ui: "workspace:^" } });
const declares = (packageManager) => JSON.stringify({ packageManager });

test.for([
  [{ "package-lock.json": "" }, /^npm ci /],
  [{}, /^npm install --no-package-lock /],
  [{ "pnpm-lock.yaml": "lockfileVersion: '6.0'\r\n" }, /pnpm@8 && pnpm install --frozen-lockfile/],
  [{ "yarn.lock": "# yarn lockfile v1" }, / yarn@1 && yarn install --frozen-lockfile/],
  [{ "yarn.lock": "__metadata:\r\n  version: 8" }, /cli-dist@4 && yarn install --immutable/],
  [{ "pnpm-workspace.yaml": "packages: [apps/*]" }, /pnpm@10 && pnpm install --no-lockfile/],
  [{ "pnpm-workspace.yaml": "", "package-lock.json": "" }, /^npm ci /],
  [{ "package.json": '{"dependencies": {"ui": "workspace:*"}}', ".yarnrc.yml": "" }, /cli-dist@4 && yarn install/],
  [{ "package.json": '{"workspaces": ["apps/*"]}', "apps/a/package.json": LINKED }, /cli-dist@4 && yarn install/],
  [{ "package.json": '{"workspaces": ["apps/*"]}', "apps/a/package.json": "{}" }, /^npm install/],
  [{ "bunfig.toml": "" }, /bun@1 && bun install --no-save/],
  [{ "bun.lockb": "" }, /bun@1 && bun install --frozen-lockfile/],
  [
    { "package.json": `\uFEFF${declares("pnpm@9.1.0+sha512.ab")}`, "yarn.lock": "" },
    /pnpm@9\.1\.0 && .* --no-lockfile/,
  ],
  [{ "package.json": declares("yarn@1.22.22"), "yarn.lock": "", "pnpm-lock.yaml": "" }, / yarn@1\.22\.22 && /],
  [{ "package-lock.json": "", "uv.lock": "" }, /^npm ci .* && uv sync --locked$/],
  [
    { "requirements.txt": "", "requirements-dev.txt": "" },
    /pip install .* -r requirements.txt -r requirements-dev.txt$/,
  ],
  [{ "pyproject.toml": "[project]\n" }, /pip install .* -e \.$/],
  [{ "pyproject.toml": "[project.optional-dependencies]\ntest = []\ndocs = []" }, /-e '\.\[test\]'$/],
  [{ "pyproject.toml": "[tool.poetry]\n", "requirements.txt": "" }, /poetry install --no-interaction$/],
  [{ "go.mod": "", "Cargo.toml": "", Gemfile: "" }, / && go mod download && cargo fetch && bundle install$/],
  [{ "pom.xml": "", "core/pom.xml": "" }, /fund && mvn [^&]* dependency:go-offline$/],
  [{ "build.gradle": "", gradlew: "" }, / && gradle --no-daemon dependencies$/],
  [{ "web/package.json": "{}", "web/package-lock.json": "" }, / && \{ \(cd '\.\/web' && npm ci /],
  [{ "api/requirements.txt": "" }, /\(cd '\.\/api' && .*\} && .* ln -sfn -- 'api\/\.venv' \.venv\)/],
  [{ "examples/a/go.mod": "", "lib/package.json": "{}" }, /^npm install [^&]*$/],
])("%j is installed by %s", ([files, command]) => {
  expect(chooseInstall(newFolder({ "package.json": "{}", ...files })).command).toMatch(command);
});

test.for([
  [{ "pyproject.toml": "[tool.ruff]\n" }, /no lockfile or manifest/],
  [{ "pyproject.toml": "[build-system]\n", "pdm.lock": "" }, /pdm\.lock/],
])("for %j nothing is installed, with the reason", ([files, reason]) => {
  expect(chooseInstall(newFolder(files)).nothingBecause).toMatch(reason);
});

test("a failure in a subfolder is named and stops no other install, unlike one at the top", () => {
  const bin = newFolder({ go: '#!/bin/sh\ntest ! -e broken && : > "$PWD/done"' });
  sh(bin, "chmod +x go");
  const env = { PATH: `${bin}:${process.env.PATH}` };
  const path = newRepository({
    "go.mod": "",
    "it's old/go.mod": "",
    "it's old/broken": "",
    "stub/package.json": "{{name}}",
    "worker/go.mod": "",
  });
  const [program, ...args] = tool("planInstall", { path }, env).argv;
  const install = () =>
    spawnSync(program, args, { cwd: path, env, encoding: "utf8", stdio: ["ignore", "ignore", "pipe"] });

  expect(install()).toMatchObject({
    status: SUBFOLDERS_FAILED,
    stderr: expect.stringMatching(/^stub\/package\.json cannot be read.*\nThe install failed in: it's old stub\n$/s),
  });
  expect(existsSync(join(path, "worker/done"))).toBe(true);
  expect(tool("planInstall", { path }, env).marked).toBe(true);

  sh(path, "touch broken");
  expect(install()).toMatchObject({ status: 1, stderr: "" });
});

test("without Poetry, a project's exported requirements are installed", () => {
  const path = newRepository({ "pyproject.toml": "[tool.poetry]\n", "requirements.txt": "" });
  const PATH = newFolder({ python3: "" });
  sh(PATH, 'ln -s "$(command -v git)" .');
  expect(tool("planInstall", { path }, { PATH }).command).toMatch(/pip install .* -r requirements\.txt$/);
});

test("a project whose tool the sandbox lacks is passed over", () => {
  const path = newRepository({ "go.mod": "" });
  expect(tool("planInstall", { path }, { PATH: "/nowhere" }).nothingBecause).toBe(
    "go is not among the sandbox's tools",
  );
});

test.for([["{"], [declares("pnpm@9; reboot")], [declares("deno@2")]])(
  "the manifest %s is refused by name",
  ([text]) => {
    expect(failureOf("planInstall", { path: newRepository({ "package.json": text }) }).message).toContain(
      "package.json",
    );
  },
);

const PROJECT = {
  "package.json": "{}",
  "package-lock.json": "{}",
  "packages/a/package.json": "{}",
  "requirements.txt": "-r pins/base.txt\r\n",
  "pins/base.txt": "-c ../requirements.txt\n",
  "index.js": "",
};

function changesFingerprint(files, changed, command = undefined) {
  const path = newRepository(files);
  const before = tool("planInstall", { path, command }).fingerprint;
  write(path, { [changed]: "{ }" });
  return tool("planInstall", { path, command }).fingerprint !== before;
}

test.for(["package-lock.json", "packages/a/package.json", ".npmrc", "patches/x.patch", "pins/base.txt", "api/go.sum"])(
  "%s is part of the fingerprint",
  (name) => expect(changesFingerprint(PROJECT, name)).toBe(true),
);

test("source files count only if the install may read them", () => {
  expect(changesFingerprint(PROJECT, "index.js")).toBe(false);
  expect(changesFingerprint(PROJECT, "index.js", "./setup.sh")).toBe(true);
  const generates = JSON.stringify({ scripts: { postinstall: "node index.js" } });
  expect(changesFingerprint({ ...PROJECT, "packages/a/package.json": generates }, "index.js")).toBe(true);
});

test("only an install that succeeded, and whose folders are still its own, marks the disk", () => {
  const path = newRepository({ ".gitignore": "node_modules\nbroken\n" });
  const plan = () => tool("planInstall", { path, command: "mkdir -p node_modules\ntest ! -e broken\ntrue" });
  const { argv } = plan();
  expect(run(argv, path)).toBe(0);
  expect(plan().marked).toBe(true);

  sh(path, "rm -r node_modules; mkdir node_modules");
  expect(plan().marked).toBe(false);

  run(argv, path);
  sh(path, "touch broken");
  expect(run(argv, path)).toBe(1);
  expect(plan().marked).toBe(false);
});

test("Yarn's stand-in for node_modules is no part of the diff, and is missed once it is gone", () => {
  const path = newRepository({ "a.txt": "" });
  tool("register", { path });
  const plan = () => tool("planInstall", { path, command: "touch .pnp.cjs" });
  run(plan().argv, path);
  expect([plan().marked, tool("status", { path }).files]).toEqual([true, []]);
  sh(path, "rm .pnp.cjs");
  expect(plan().marked).toBe(false);
});
