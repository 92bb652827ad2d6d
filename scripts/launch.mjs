// The one file that must run on an old Node with nothing installed. It finds a Node that the
// tools accept, installs the dependencies, and hands over to the script that it is given.
import { spawn, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { constants, homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const NODE_MAJOR = 24;
const root = join(dirname(fileURLToPath(import.meta.url)), "..");
const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "paddock");

function fail(message) {
  console.error(message);
  process.exit(1);
}

function findNode() {
  const [major, minor] = process.versions.node.split(".").map(Number);
  if (major > NODE_MAJOR || (major === NODE_MAJOR && minor >= 2) || (major === 22 && minor >= 19))
    return process.execPath;

  const prefix = join(cache, "node");
  const node = join(prefix, "bin", "node");
  if (existsSync(node)) return node;

  console.log(`Node ${process.versions.node} is too old. Installing Node ${NODE_MAJOR} into ${prefix}`);
  const args = ["create", "--yes", "--quiet", "-p", prefix, "-c", "conda-forge", `nodejs=${NODE_MAJOR}`];
  if (spawnSync("micromamba", args, { stdio: "inherit" }).status !== 0) {
    fail(`Paddock needs Node ${NODE_MAJOR}. Install it, or install micromamba so that Paddock can fetch it.`);
  }
  return node;
}

function installDependencies(env) {
  const stamp = join(root, "node_modules", ".paddock-lockfile");
  const wanted = createHash("sha256")
    .update(readFileSync(join(root, "package-lock.json")))
    .digest("hex");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return;

  console.log("Installing dependencies with npm ci");
  const args = ["ci", "--include=dev", "--loglevel=error"];
  if (spawnSync("npm", args, { cwd: root, env, stdio: "inherit" }).status !== 0) fail("npm ci failed.");
  writeFileSync(stamp, wanted);
}

const [script, ...args] = process.argv.slice(2);
const node = findNode();
const env = {
  ...process.env,
  PATH: [dirname(node), join(root, "node_modules", ".bin"), process.env.PATH].join(delimiter),
};
// An installed package has its scripts bundled, and runs them in the deployment's own folder.
const isCheckout = existsSync(join(root, "src"));
if (isCheckout) installDependencies(env);

const child = spawn(node, [join(root, script), ...args], { cwd: isCheckout ? root : undefined, env, stdio: "inherit" });
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));
child.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
