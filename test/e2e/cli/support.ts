import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { buffer, text } from "node:stream/consumers";
import { spawn as spawnTerminal } from "@lydell/node-pty";
import { afterAll, expect, onTestFinished } from "vitest";
import { BUNDLES, bundle } from "../../../scripts/package/bundles.ts";

const root = mkdtempSync(join(tmpdir(), "paddock-cli-"));
afterAll(() => rmSync(root, { recursive: true }));

/** The oldest Node on this machine that the package supports. */
export const [{ path: oldestNode }] = [
  process.execPath,
  ...process.env.PATH.split(delimiter).map((each) => join(each, "node")),
]
  .filter(existsSync)
  .map((path) => ({ path, major: Number.parseInt(execFileSync(path, ["-p", "process.versions.node"]), 10) }))
  .filter(({ major }) => major >= 20)
  .sort((a, b) => a.major - b.major);

/** A user's shell, with nothing of this one's but the PATH. */
const userEnv = {
  PATH: `${dirname(oldestNode)}${delimiter}${process.env.PATH}`,
  HOME: root,
  TERM: "xterm-256color",
  GIT_CONFIG_NOSYSTEM: "1",
};
writeFileSync(join(root, ".gitconfig"), "[user]\nname = Test\nemail = test@example.test\n");

export function write(folder, files) {
  for (const [path, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), contents);
  }
  return folder;
}

export const folderWith = (files = {}) => write(mkdtempSync(join(root, "folder-")), files);

export const sh = (cwd, script) =>
  execFileSync("bash", ["-ec", script], { cwd, env: userEnv, encoding: "utf8", stdio: "pipe" }).trimEnd();

export function repositoryWith(files) {
  const folder = folderWith(files);
  sh(folder, "git init -b main; git add --force .; git commit -m Start");
  return folder;
}

/** Gives a repository an origin that has its commits, and returns that. */
export function originOf(folder) {
  const origin = folderWith();
  sh(folder, `git clone --bare . ${origin}; git remote add origin ${origin}; git fetch`);
  return origin;
}

/** Starts a program. `input: null` leaves its stdin open. */
export function start([program, ...args], { input = "", env = {}, cwd = root } = {}) {
  const child = spawn(program, args, { cwd, env: { ...userEnv, ...env } });
  // It need not read all of it.
  child.stdin.on("error", () => {});
  if (input !== null) child.stdin.end(input);
  const ended = Promise.all([buffer(child.stdout), text(child.stderr), once(child, "close")]).then(
    ([bytes, stderr, [code]]) => ({ bytes, stdout: bytes.toString(), stderr, code }),
  );
  return { child, ended };
}

/** The built command, on the oldest Node. Await it at the top of a test file. */
export async function builtCli(env = {}) {
  const installed = folderWith({
    "package.json": JSON.stringify({
      name: "paddock-sandbox",
      type: "module",
      exports: { "./package.json": "./package.json" },
    }),
  });
  await bundle(BUNDLES.cli, installed);
  const argv = [oldestNode, "--", join(installed, "cli.cjs")];
  const begin = (args, options = {}) => start([...argv, ...args], { ...options, env: { ...env, ...options.env } });

  async function ok(args, options) {
    const result = await begin(args, options).ended;
    expect(result.code, result.stderr).toBe(0);
    return result;
  }

  return {
    installed,
    begin,
    ok,
    run: (args, options) => begin(args, options).ended,
    json: async (args, options) => JSON.parse((await ok(["--json", ...args], options)).stdout),
    /** Runs a line of bash, in which `paddock` is the command. */
    inShell: (line) =>
      start(["bash", "-c", `cli=("$@"); paddock() { "\${cli[@]}" "$@"; }; ${line}`, "bash", ...argv], { env }).ended,
    atTerminal(args, options = {}) {
      const terminal = spawnTerminal(argv[0], [...argv.slice(1), ...args], {
        cwd: options.cwd ?? root,
        env: { ...userEnv, ...env, ...options.env },
        cols: 120,
      });
      let screen = "";
      terminal.onData((data) => {
        screen += data;
      });
      onTestFinished(() => terminal.kill());
      return {
        screen: () => screen,
        shows: (wanted) => expect.poll(() => screen, { interval: 50, timeout: 120_000 }).toContain(wanted),
        type: (keys) => terminal.write(keys),
        resize: (cols, rows) => terminal.resize(cols, rows),
        exited: new Promise((resolve) => terminal.onExit(({ exitCode }) => resolve(exitCode))),
      };
    },
  };
}

/** The variables with which the command acts as a test's owner. */
export async function envFor(paddock, { url }) {
  return { PADDOCK_URL: url, PADDOCK_TOKEN: (await paddock.createToken()).token };
}
