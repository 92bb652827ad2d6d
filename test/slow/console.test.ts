import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { afterAll, beforeAll, expect, test } from "vitest";
import { projectRoot } from "../../scripts/local/paths.ts";
import { run } from "../../scripts/local/shell.ts";
import { freePort } from "../../scripts/local/wrangler.ts";
import { startScriptedModel } from "../../scripts/scripted-model/server.ts";
import { consoleBrowser } from "../e2e/console/support.ts";
import { launchFirefox } from "../e2e/support/browser.ts";

// A new user's first hour, in Firefox: a key in `.dev.vars`, `npm start`, its link, some work, and a restart.
const KEY = "made-up-key-from-dev-vars";

const checkout = await mkdtemp(join(tmpdir(), "paddock-console-"));
const model = await startScriptedModel();
const port = await freePort(0);
const address = { url: "" };
const open = await consoleBrowser(address, launchFirefox);
let server;
let visit;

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
  address.url = new URL(link).origin;
  visit = await open(link, { at: "/sandboxes" });
});

afterAll(async () => {
  await server?.stop();
  await model.close();
  await rm(checkout, { recursive: true });
});

test("an agent works with the key from .dev.vars, once it is allowed to", async () => {
  const { page, see, fill, press, tab } = visit;
  model.on("Write a greeting", { run: "echo hello-$((6*7)) > greeting.txt" }, { say: "It is written." });
  await press("Create sandbox");
  await press("Track changes from now");
  await see("Nothing has changed yet");
  await fill("Prompt", "Write a greeting");
  await page.getByLabel("Ask before acting").check();
  await press("Send");
  await press("Allow");
  await see("It is written.");
  await page.getByRole("tabpanel").getByText("hello-42").waitFor();
  expect(model.calls.at(-1).key).toBe(KEY);

  await tab("Processes");
  await fill("Command", "echo serving-$((6*7)); sleep 600");
  await press("Start");
  await see("serving-42");
});

test("after a restart of the server, the draft is there and the machine's tabs work", async () => {
  const { page, see, fill, press, tab } = visit;
  await fill("Prompt", "Half a thought");
  const place = page.url();
  await server.stop();
  const link = await start();
  await see("Sign in to Paddock");
  await fill("Token", link.split("#token=")[1]);
  await press("Sign in");
  await see("ended by sleep");
  expect([page.url(), await page.getByLabel("Prompt").inputValue()]).toEqual([place, "Half a thought"]);

  await tab("Files");
  await press("Wake it");
  await page.getByRole("tabpanel").getByText("greeting.txt").waitFor();
  await tab("Changes");
  await page.getByRole("tabpanel").getByText("hello-42").waitFor();
  await tab("Terminal");
  await press("Open a terminal");
  await page.locator(".xterm-helper-textarea:focus").waitFor({ state: "attached" });
  await page.keyboard.type("rev greeting.txt\n");
  await see("24-olleh");
});
