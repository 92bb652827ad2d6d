import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { afterAll, afterEach, beforeEach, expect, test, vi } from "vitest";

const folder = mkdtempSync(join(tmpdir(), "paddock-engine-"));
vi.stubEnv("XDG_CACHE_HOME", folder);
vi.stubEnv("PATH", `${folder}:${process.env.PATH}`);
const { acquireEngine } = await import("../../../scripts/local/engine.ts");
const { removeContainers } = await import("../../../scripts/local/leftovers.ts");
const { PrivateEngine } = await import("../../../scripts/local/private-engine.ts");
const { isRunningWith } = await import("../../../scripts/local/shell.ts");
afterAll(() => rmSync(folder, { recursive: true }));

// A real engine cannot be made to deadlock on demand. This one does so while the file `stuck` is there.
const PROGRAMS = {
  docker: `echo "$*" >> calls
    [ -e stuck ] && [ "$1" != version ] && touch waiting && exec sleep 600
    [ -e up ] || exit 1
    case "$1" in
      version) echo linux/arm64 ;;
      ps) ls containers ;;
      rm) shift 2; cd containers; rm "$@" ;;
      *) echo answered ;;
    esac`,
  dockerd: `for flag; do case "$flag" in --pidfile=*) echo $$ > "\${flag#*=}" ;; esac; done
    rm -f stuck; touch up; trap 'rm up; exit' TERM
    while :; do sleep 0.05; done`,
};
for (const [name, script] of Object.entries(PROGRAMS))
  writeFileSync(join(folder, name), `#!/bin/sh\ncd ${folder}\n${script}\n`, { mode: 0o755 });

const touch = (name) => writeFileSync(join(folder, name), "");
const calls = () => readFileSync(join(folder, "calls"), "utf8").trim().split("\n");

beforeEach(() => {
  for (const name of ["stuck", "up", "calls", "waiting"]) rmSync(join(folder, name), { force: true });
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
});
afterEach(() => vi.useRealTimers());

/** Lets a minute pass for each call that is waiting on the stuck engine. */
async function withoutWaiting(work) {
  const ended = Promise.allSettled([work]).then(() => true);
  while (!(await Promise.race([ended, delay(10)]))) {
    if (!existsSync(join(folder, "waiting"))) continue;
    rmSync(join(folder, "waiting"));
    vi.advanceTimersByTime(60_000);
  }
  return work;
}

test("the user's own engine is reported as stuck, at the start or later, and never waited for without end", async () => {
  touch("up");
  const engine = await acquireEngine();
  touch("stuck");
  await expect(withoutWaiting(removeContainers(engine, folder))).rejects.toThrow("is stuck: `docker ps` got no answer");
  await expect(withoutWaiting(acquireEngine())).rejects.toThrow("Your Docker engine is stuck");
});

test("a private engine that is stuck is started again, by a call or by the next Paddock", async () => {
  const engine = new PrivateEngine({ home: join(folder, "home"), runtimeDir: join(folder, "run") });
  const pid = () => Number(readFileSync(join(folder, "home/dockerd.pid"), "utf8"));
  const leaveFirst = await engine.join();
  const pids = [pid()];
  touch("stuck");
  expect(await withoutWaiting(engine.docker(["images"]))).toBe("answered");
  pids.push(pid());
  touch("stuck");
  const leaveSecond = await withoutWaiting(engine.join());
  pids.push(pid());

  await leaveFirst();
  expect(pids.map((each) => isRunningWith(each, "dockerd"))).toEqual([false, false, true]);
  await leaveSecond();
  expect(isRunningWith(pids[2], "dockerd")).toBe(false);
});

test("containers are removed one at a time", async () => {
  touch("up");
  const object = "a".repeat(64);
  const names = [`workerd-${object}`, `workerd-${object}-proxy`];
  for (const name of ["containers", "data/v3/do/sandboxes"]) mkdirSync(join(folder, name), { recursive: true });
  for (const name of [`data/v3/do/sandboxes/${object}.sqlite`, ...names.map((each) => `containers/${each}`)])
    touch(name);
  await removeContainers(await acquireEngine(), folder);
  expect(calls().filter((call) => call.startsWith("rm"))).toEqual(names.map((name) => `rm --force ${name}`));
});

test("wrangler builds for the engine's own architecture", async () => {
  touch("up");
  const { wranglerEnv } = await import("../../../scripts/local/wrangler.ts");
  const env = wranglerEnv(await acquireEngine(), undefined);
  execFileSync(env.WRANGLER_DOCKER_BIN, ["build", "--load", "--platform", "linux/amd64", "."], { env });
  expect(calls().at(-1)).toBe("build --load --platform linux/arm64 .");
});
