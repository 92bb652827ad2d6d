import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { projectRoot } from "../../scripts/local/paths.ts";
import { run } from "../../scripts/local/shell.ts";
import { freePort } from "../../scripts/local/wrangler.ts";
import { startScriptedModel } from "../../scripts/scripted-model/server.ts";
import { openFirefox } from "./firefox.ts";

// A new user's first hour, in Firefox: a key in `.dev.vars`, `npm start`, its link, some work, and a restart.
const KEY = "made-up-key-from-dev-vars";

const checkout = await mkdtemp(join(tmpdir(), "paddock-console-"));
const model = await startScriptedModel();
const port = await freePort(0);
const { page, see, fill, press, errors, close } = await openFirefox();
const draft = () => page.evaluate(() => document.querySelector("[name=prompt]").value);
let server;

async function start() {
  const env = { ...process.env, PORT: String(port), PADDOCK_STATE_DIR: "", PADDOCK_ADMIN_TOKEN: "" };
  const child = spawn(process.execPath, ["scripts/start.ts"], {
    cwd: checkout,
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(child, "exit");
  server = { stop: () => Promise.all([exited, child.kill("SIGINT")]) };
  const lines = createInterface({ input: child.stdout });
  return new Promise((resolve, reject) => {
    lines.on("line", (line) => line.startsWith("Open the console: ") && resolve(line.split(" ").at(-1)));
    lines.on("close", () => reject(new Error("Paddock ended before it was ready")));
  });
}

beforeAll(async () => {
  await run(["sh", "-c", 'git ls-files -z | xargs -0 cp --parents -t "$0"', checkout]);
  await symlink(join(projectRoot, "node_modules"), join(checkout, "node_modules"));
  await writeFile(join(checkout, ".dev.vars"), `ANTHROPIC_API_KEY=${KEY}\nPADDOCK_AI_GATEWAY_URL=${model.url}\n`);
  const link = await start();
  await page.goto(link);
});

afterAll(async () => {
  await close();
  await server?.stop();
  await model.close();
  await rm(checkout, { recursive: true });
});

afterEach(() => expect(errors.splice(0)).toEqual([]));

test("an agent works with the key from .dev.vars, once it is allowed to", async () => {
  model.on("Write a greeting", { run: "echo hello-$((6*7)) > greeting.txt" }, { say: "It is written." });
  await see("Sign out");
  await page.evaluate(() => (location.hash = "/sandboxes"));
  await press("Create sandbox");
  await press("Track changes from now");
  await see("Nothing has changed yet");
  await fill("prompt", "Write a greeting");
  await press("Ask before acting");
  await press("Send");
  await press("Allow");
  await see("It is written.");
  await see("hello-42");
  expect(model.calls.at(-1).key).toBe(KEY);

  await press("Processes");
  await fill("command", "echo serving-$((6*7)); sleep 600");
  await press("Start");
  await see("serving-42");
});

test("after a restart of the server, the draft and a queued prompt are there, and the machine's tabs work", async () => {
  model.on("Take your time", () => new Promise(() => {}));
  for (const [prompt, verb] of [
    ["Take your time", "Send"],
    ["Then say goodbye", "Queue"],
  ]) {
    await fill("prompt", prompt);
    await press(verb);
    await see(prompt, ".tail");
    await expect.poll(draft).toBe("");
  }
  await fill("prompt", "Half a thought");
  await server.stop();
  const link = await start();
  await see("Sign in to Paddock");
  await fill("token", link.split("#token=")[1]);
  await press("Sign in");
  await see("ended by sleep");
  expect(await draft()).toBe("Half a thought");
  await see("Then say goodbye", ".turn:last-of-type");
  await see("Send again", ".turn:last-of-type");

  await press("Files");
  await press("Wake it");
  await see("greeting.txt", "[role=tabpanel]");
  await press("Changes");
  await see("hello-42");
  await press("Terminal");
  await press("Open a terminal");
  await expect.poll(() => page.evaluate(() => document.activeElement.matches(".xterm textarea"))).toBe(true);
  await page.keyboard.type("cat greeting.txt\n");
  await see("hello-42", ".xterm");
});
