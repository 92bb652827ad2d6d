import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { build } from "esbuild";
import { afterAll } from "vitest";
import { TOOL_REPLY_BYTES, toolReplies } from "../../../src/protocol/daemon/repository.ts";

const root = realpathSync(mkdtempSync(join(tmpdir(), "paddock-repository-")));
afterAll(() => rmSync(root, { recursive: true }));

const program = join(root, "main.cjs");
await build({
  entryPoints: ["daemon/repository/tool/main.ts"],
  outfile: program,
  bundle: true,
  platform: "node",
  format: "cjs",
});

/** Stands for a git host: git reads these URLs from a folder. */
export const HOST = "https://git.test";
const env = { PATH: process.env.PATH, HOME: root, GIT_CONFIG_NOSYSTEM: "1" };
writeFileSync(
  join(root, ".gitconfig"),
  `[url "${root}/host/"]\ninsteadOf = ${HOST}/\n[protocol "file"]\nallow = always\n[init]\ndefaultBranch = main\n`,
);

export function sh(cwd, script, input = "") {
  const identity = ["AUTHOR", "COMMITTER"].map((who) => `export GIT_${who}_NAME=t GIT_${who}_EMAIL=t@t.test`);
  const options = { cwd, env, input, encoding: "utf8", stdio: "pipe" };
  return execFileSync("bash", ["-ec", [...identity, script].join("\n")], options).trimEnd();
}

export function write(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

export function newFolder(files = {}) {
  const folder = mkdtempSync(join(root, "folder-"));
  write(folder, files);
  return folder;
}

export function newRepository(files) {
  const folder = newFolder(files);
  sh(folder, "git init -q; git add -A; git commit -qm first");
  return folder;
}

/** Publishes a repository on the host, and makes that its origin. */
export function publish(folder, name) {
  sh(folder, `git clone -q --bare . ${root}/host/${name}.git; git remote add origin ${HOST}/${name}.git`);
  return `${HOST}/${name}`;
}

/** Runs the tool as the daemon does, and both halves of a commit as the Worker does. */
export function tool(verb, request, variables = {}) {
  if (verb !== "commit") return runTool(verb, request, variables);
  const { head, tree, hasChanges } = runTool("planCommit", request, variables);
  if (!hasChanges && !request.parents) return { commit: head, tree: head && tree, created: false };
  return { ...runTool(verb, { ...request, head, tree }, variables), tree };
}

function runTool(verb, request, variables) {
  const input = JSON.stringify({ checkouts: [], ...request });
  const options = { input, env: { ...env, ...variables }, encoding: "utf8", maxBuffer: TOOL_REPLY_BYTES };
  const { value, error } = JSON.parse(execFileSync(process.execPath, [program, verb], options));
  if (error) throw Object.assign(new Error(error.message), error);
  // These folders are not under /workspace.
  return verb === "status" ? value : toolReplies[verb].parse(value);
}

/** Both halves of a push, as the Worker asks for them. */
export function push(request) {
  const plan = tool("planPush", request);
  tool("push", { ...request, commit: plan.commit, branch: "paddock/x" });
  return plan;
}

export function failureOf(verb, request) {
  try {
    return tool(verb, request);
  } catch ({ code, message }) {
    return { code, message };
  }
}

export function run([name, ...args], cwd) {
  return spawnSync(name, args, { cwd, env }).status;
}
