import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { projectRoot } from "../../scripts/local/paths.ts";
import { useScriptedModel } from "../../scripts/scripted-model/rules.ts";
import { createClient } from "../../src/client/index.ts";
import { folderWith, sh, start, write } from "../e2e/cli/support.ts";
import { model, npm, script, source, succeed } from "../e2e/package/support.ts";
import { platform } from "../e2e/support/paddock.ts";

/** Resolves once it serves, and stops when the test ends. */
async function npmStart(cwd) {
  const { PATH, HOME, XDG_CACHE_HOME, DOCKER_HOST, NODE_EXTRA_CA_CERTS, npm_config_registry } = process.env;
  const env = { PATH, HOME, XDG_CACHE_HOME, DOCKER_HOST, NODE_EXTRA_CA_CERTS, npm_config_registry, PORT: "0" };
  const child = spawn("npm", ["start"], { cwd, env, detached: true, stdio: ["ignore", "pipe", "inherit"] });
  const lines = createInterface({ input: child.stdout });
  await new Promise((resolve, reject) => {
    lines.on("line", (line) => line.startsWith("Paddock is ready at ") && resolve());
    lines.on("close", () => reject(new Error("npm start ended before it was ready")));
  });
  onTestFinished(() => Promise.all([once(lines, "close"), process.kill(-child.pid, "SIGINT")]), 120_000);
  return JSON.parse(readFileSync(join(cwd, ".paddock/server.json"), "utf8"));
}

test("with no clone, a scaffolded deployment installs, type-checks, builds, and serves a task on its own image", async () => {
  symlinkSync(join(projectRoot, "node_modules"), join(source, "node_modules"));
  const tarball = join(source, (await npm(source, "pack", "--silent")).trim());
  const tools = folderWith({ "package.json": "{}" });
  await npm(tools, "install", tarball);
  const scaffold = [join(tools, "node_modules/.bin/paddock"), "scaffold", "My Paddock"];
  await succeed(scaffold, { cwd: tools });

  const cwd = join(tools, "My Paddock");
  write(cwd, { "files/answer": "42\n" });
  appendFileSync(join(cwd, "Dockerfile"), "COPY files/answer /etc/answer\r\n");
  const again = await start(scaffold, { cwd: tools }).ended;
  expect(again).toMatchObject({ code: 1, stderr: expect.stringContaining("nothing was written") });
  sh(tools, "rm -r node_modules");
  await npm(cwd, "install");
  await npm(cwd, "run", "check");
  expect(await npm(cwd, "run", "deploy", "--", "--help")).toContain("Deploy Paddock");

  await useScriptedModel(createClient(await npmStart(cwd)), model);
  const code = folderWith({ "answer.txt": "41\n" });
  const prompt = script({ run: "cp /etc/answer answer.txt" });
  const paddock = (...args) => succeed([join(cwd, "node_modules/.bin/paddock"), ...args], { cwd });
  await paddock("run", code, prompt, "--apply");
  expect(readFileSync(join(code, "answer.txt"), "utf8")).toBe("42\n");

  // This deployment has no other owner, so its whole bucket must be empty afterwards.
  const objectsInR2 = () => Number(sh(cwd, "find .paddock/data/v3/r2/my-paddock-backups/blobs -type f | wc -l"));
  expect(objectsInR2()).toBeGreaterThan(0);
  await paddock("owners", "rm", "default", "--confirm=default");
  await expect.poll(objectsInR2).toBe(0);

  const wrangler = [process.execPath, "node_modules/wrangler/bin/wrangler.js", "deploy", "--dry-run"];
  expect(await succeed(wrangler, { cwd, env: platform.env })).toContain("my-paddock-backups");
}, 900_000);
