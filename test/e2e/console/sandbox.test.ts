import { readFile } from "node:fs/promises";
import { afterAll, expect, test } from "vitest";
import { startGitHost } from "../../../scripts/mocks/git-host.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { ownerWithModel, pause, useModel } from "../support/agents.ts";
import { newOwner, platform } from "../support/paddock.ts";
import { audit } from "./audit.ts";
import { consoleBrowser } from "./support.ts";

// One user's visit, in order, to one sandbox.
const { paddock, script, model } = await ownerWithModel();
const keyless = newOwner();
const git = await startGitHost();
afterAll(() => git.close());
await git.create("acme/site", { "README.md": "# Site\n\nold line\n" });
await paddock.putEgressRule(git.rule());

const { token } = await paddock.createToken();
const open = await consoleBrowser();
const { page, see, press, fill, tab } = await open(`/#token=${token}`, { at: "/sandboxes" });
const sandbox = paddock.sandbox("visit");
const panel = page.getByRole("tabpanel");
const dialog = page.getByRole("dialog");

const MARKUP = '<img src="http://else.test/x" onerror="alert(1)">';

test("in a sandbox from the form, an agent asks for approval, streams its answer and ends in a diff", async () => {
  const rest = Promise.withResolvers();
  async function* answer() {
    yield "The first **half**";
    await rest.promise;
    yield ` and the rest. ${MARKUP} [run](javascript:alert(1)) ![picture](http://else.test/y)`;
  }
  await fill("Repository", "acme/missing");
  await fill("Name", "visit");
  await fill("Token budget", "50000");
  await press("Create sandbox");
  await page.getByRole("alert").getByText("acme/missing").waitFor();

  await fill("Repository", "acme/site");
  await press("Create sandbox");
  await fill(
    "Prompt",
    script({ run: `sed -i 's|old line|${MARKUP}|' README.md` }, () => ({ say: answer() })),
  );
  await page.getByLabel("Ask before acting").check();
  await press("Send");
  await see("The agent asks to run a command");
  await see(/from now on: exactly this command in \/workspace/);
  await see("Nothing has changed yet");
  await press("Allow");
  await page.locator("strong", { hasText: "half" }).waitFor();
  rest.resolve();
  await see(`and the rest. ${MARKUP}`);
  await see(/^Done ·/);
  // The stored message takes the place of the streamed one.
  await expect.poll(() => page.getByText("The first").count()).toBe(1);
  await panel.getByRole("cell", { name: MARKUP }).waitFor();
  expect(await page.locator("main img, a[href^=javascript]").count()).toBe(0);
  await see(`${(await sandbox.get()).usage.tokens} of 50K tokens`);

  const [patch] = await Promise.all([page.waitForEvent("download"), press("Patch")]);
  expect(await readFile(await patch.path(), "utf8")).toBe(await (await sandbox.diff()).text());
});

test("tabs work from the keyboard, and files are shown as text and as they are now", async () => {
  await sandbox.sh(
    `mkdir '<b>' && echo '${MARKUP}' > '<b>/é.html' && yes | head -c ${limits.consoleTextBytes + 1} | tr '\\n' ' ' > long`,
  );
  await page.getByRole("tab", { name: "Changes" }).focus();
  await page.keyboard.press("ArrowRight");
  await press("long", panel);
  await see("Only the first 2 MiB are shown.");
  await press("workspace", panel);
  await panel.getByText("long").waitFor();
  await audit(page);
  await press("<b>", panel);
  await press("é.html", panel);
  await panel.getByText(MARKUP).waitFor();

  await tab("Changes");
  await see("This diff is large");
  await panel.getByRole("cell", { name: MARKUP }).nth(1).waitFor();
  await tab("Files");
  await sandbox.sh("rm long; echo rewritten > '<b>/é.html'");
  await panel.getByText("rewritten").waitFor();
  await sandbox.sh("rm -r '<b>'");
  await panel.getByText("This could not be shown").waitFor();
});

test("the terminal runs commands in colour, keeps them across a reload, and can be left by keyboard", async () => {
  await tab("Terminal");
  await press("Open a terminal");
  await page.locator(".xterm-helper-textarea:focus").waitFor({ state: "attached" });
  await page.keyboard.type("printf '\\e[38;2;1;200;3m%s\\n' $(whoami)-$((6*7))\n");
  const output = page.locator(".xterm-rows").getByText("agent-42");
  await expect.poll(() => output.evaluate((text) => getComputedStyle(text).color)).toBe("rgb(1, 200, 3)");
  await page.keyboard.press("F6");
  expect(await page.locator(":focus").textContent()).toBe("Terminal");
  await page.reload();
  await output.waitFor();

  // A dialog starts on its harmless button, and Escape hands the focus back.
  await page.getByRole("button", { name: "Close" }).press("Enter");
  await dialog.getByRole("button", { name: "Cancel" }).and(page.locator(":focus")).waitFor();
  await audit(page);
  await page.keyboard.press("Escape");
  await dialog.waitFor({ state: "detached" });
  expect(await page.locator(":focus").textContent()).toBe("Close");
  await page.keyboard.press("Enter");
  await dialog.waitFor();
  for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
  await see("No terminal is open");
});

test("a process shows its log, and its preview can neither serve the console nor use the sign-in", async () => {
  const server = `require("http").createServer((q, r) => r.end("app " + q.url)).listen(3000, () => console.log(6 * 7, "up"))`;
  await tab("Processes");
  await fill("Command", `node -e '${server}'`);
  await press("Start");
  await see("42 up");
  const command = panel.getByRole("button", { name: server });
  expect(await command.evaluate((text) => text.scrollWidth - text.clientWidth)).toBe(0);
  await tab("Previews");
  await fill("Port", "3000");
  await press("Create preview");
  const [preview] = await Promise.all([
    page.context().waitForEvent("page"),
    page.getByRole("link", { name: "Port 3000" }).click(),
  ]);
  await preview.getByText("app /").waitFor();

  const reach = await preview.evaluate(async (api) => {
    await fetch(`${api}/v1/sandboxes/visit/sleep`, { method: "POST", mode: "no-cors", credentials: "include" }).catch(
      String,
    );
    const asset = await (await fetch("/assets/console.js")).text();
    return { asset, opener: window.opener, stored: localStorage.length };
  }, platform.url);
  expect(reach).toEqual({ asset: "app /assets/console.js", opener: null, stored: 0 });
  expect((await sandbox.get()).state).toBe("running");

  await press("Revoke");
  await press("Revoke", dialog);
  await see("No previews");
  const address = preview.url();
  await preview.goto("about:blank");
  await preview.goto(address);
  await preview.getByText("There is no such preview").waitFor();
  await preview.close();
  await tab("Processes");
  await press("Stop", panel);
  await panel.getByText("stopped").waitFor();
});

test("a key that is set elsewhere is noticed, a prompt that lacked it runs, and the page outlives a reset", async () => {
  const sandbox = await keyless.create();
  const { id: session } = await sandbox.createSession({ agent: "codex" });
  const { token } = await keyless.createToken();
  const { page, see, press, fill, choose } = await open(`/#token=${token}`, { at: `/sandboxes/${sandbox.id}` });
  const home = await open(`/#token=${token}`);
  const alert = page.getByRole("region", { name: "Agent" }).getByRole("alert");
  const { step, reached, go } = pause({ say: "Made it." });
  await press("Track changes from now");
  await see("Nothing has changed yet");
  await fill("Prompt", script({ run: "echo fresh > new.txt" }, step));
  await press("Send");
  await alert.getByText(/OPENAI_API_KEY|OpenAI/).waitFor();
  await home.see("none is set yet");
  await useModel(keyless, model);
  await home.page.getByText("none is set yet").waitFor({ state: "detached" });
  await press("Send again");
  await reached;
  await sandbox.resetObject();
  go();
  await see("Made it.");
  await page.getByRole("cell", { name: "fresh" }).waitFor();

  // A prompt that is refused is kept, and leaves no session behind.
  const tooLong = "word ".repeat(limits.promptBytes / 4).trim();
  await choose("Session", "new");
  await page.getByPlaceholder("Describe a task").fill(tooLong);
  await page.getByRole("combobox", { name: "Agent" }).selectOption("Codex");
  await press("Send");
  await alert.getByText("over the limit").waitFor();
  expect((await page.getByLabel("Prompt").inputValue()).length).toBe(tooLong.length);
  expect((await sandbox.listSessions()).items).toMatchObject([{ id: session }]);
  await page.getByRole("button", { name: "Send", exact: true }).click({ trial: true });
});
