import { expect, test } from "vitest";
import { BEFORE, CHANGE } from "../../programs/repository/messy-diff.ts";
import { newSession, ownerWithModel } from "../support/agents.ts";
import { FIX, taskWorld } from "../tasks/support.ts";
import { NETWORKS } from "./networks.ts";
import { consoleBrowser } from "./support.ts";

const { paddock } = await ownerWithModel();
const { newTeam, script } = await taskWorld();
const browse = await consoleBrowser();
const sandbox = await paddock.create();

async function open(place, { owner = paddock, ...options } = {}) {
  const { token } = await owner.createToken();
  const opened = await browse(`/#token=${token}`, { viewport: { width: 1700, height: 1000 }, ...options });
  const { page } = opened;
  await page.getByRole("button", { name: "Sign out" }).waitFor();
  await page.goto(`/#/${place}`);
  /** Scrolls to a file, and waits until it shows each of `texts`. */
  async function file(path, ...texts) {
    const card = page.locator(`.file-diff[aria-label=${JSON.stringify(path)}]`);
    await card.evaluate((element) => element.scrollIntoView());
    for (const text of texts) await card.getByText(text).first().waitFor();
    return card;
  }
  return { ...opened, file };
}

async function expectTheMessyDiff({ file }) {
  await file("assets/hero.png", /^After .* 780 × 780/);
  await file("assets/logo.png", /^Before .* 48 × 48/, /^After .* 48 × 48/);
  await file("config", "file → symbolic link", "sum.js");
  await file("endings.txt", "Line endings change from LF to CRLF");
  await file("latin.txt", "0xE9", "0xE8");
  await file('new "näme".txt', "old name.txt", "Its content is the same");
  await file("notes.txt ", "space", "no newline at the end");
  await (await file("nul.js")).getByRole("button", { name: "Show its bytes as text" }).click();
  await file("nul.js", "U+0000", "steal");
  await file("run.sh", "now executable");
  await file("trojan.js", "U+202E", "bidirectional");

  const sum = await file("sum.js", "line100");
  expect(await sum.locator(".changed").allTextContents()).toEqual(["-", "+"]);
  await sum.locator(".hljs-keyword", { hasText: "export" }).first().waitFor();
  await sum.getByRole("button", { name: "Show 97 unchanged lines" }).click();
  expect((await sum.getByRole("row", { name: /^1 1 const line1 = 0/ }).boundingBox()).height).toBe(20);

  const data = await file("data.csv");
  await data.getByRole("button", { name: "Show it" }).click();
  await file("data.csv", "is cut after 1 MiB", /^1,a row/);
}

test("with no repository every file is new, and an edit that no event tells of appears by itself", async () => {
  await sandbox.sh(BEFORE);
  const { page, file } = await open(`sandboxes/${sandbox.id}`);
  await file("config", "added", "settings");
  await sandbox.sh("echo later > a.txt");
  await file("a.txt", "later");
  await page.close();
  await sandbox.sh("rm a.txt");
  await sandbox.registerCheckout({ install: false });
  await sandbox.sh(CHANGE);
});

test.for(NETWORKS)("on a %s network, each file of a messy diff is shown for what it is", async (network) => {
  const opened = await open(`sandboxes/${sandbox.id}`, { network });
  await expectTheMessyDiff(opened);
  await opened.page.close();
});

test("a viewed mark outlasts a reload, and goes when its file changes", async () => {
  const { page, file, see } = await open(`sandboxes/${sandbox.id}`);
  for (const path of ["gone.txt", "trojan.js"]) await (await file(path)).getByLabel("Viewed").check();
  await page.reload();
  await see("2 viewed");
  await sandbox.sh("echo 'again();' >> trojan.js");
  await see("1 viewed");
  await file("trojan.js", "again");
  await page.close();
});

test("a sleeping sandbox shows all of it, on a phone too, and stays asleep", async () => {
  await sandbox.sleep();
  await sandbox.resetObject();
  const opened = await open(`sandboxes/${sandbox.id}`, { viewport: { width: 390, height: 800 } });
  await expectTheMessyDiff(opened);
  expect(await opened.page.getByRole("tabpanel").evaluate((panel) => panel.scrollWidth - panel.clientWidth)).toBe(0);
  expect([(await sandbox.get()).state, await sandbox.containers()]).toEqual(["sleeping", []]);
  await opened.page.close();
});

test("a session's worktree is shown, and of its 1,000 files only those in view are read", async () => {
  const session = await newSession(sandbox, { agent: "claude", worktree: true });
  const { cwd } = await sandbox.getSession({ session: session.id });
  await sandbox.sh(`cd ${cwd}; mkdir many; for n in $(seq 1000 1999); do echo "number = $n" > many/$n.py; done`);
  const { page, see } = await open(`sandboxes/${sandbox.id}`, { network: "slow" });
  let reads = 0;
  page.on("request", (request) => (reads += request.url().includes("/diff/files/")));
  await see("1,000 files changed");
  await page.getByLabel("Filter files").fill("1777");
  await page.getByRole("navigation", { name: "Changed files" }).getByText("1777.py").click();
  await see("number = 1780");
  await page.reload();
  await see("number = 1780");
  const { y } = await page.getByText("number = 1777").boundingBox();
  expect(y > 0 && y < 500, `at ${y}`).toBe(true);
  expect(reads).toBeLessThan(150);
  await page.close();
  await sandbox.delete();
});

test("a task's files are read from its stored patch after its sandboxes are gone", async () => {
  const team = await newTeam();
  const task = await team.start({ prompt: script(FIX, { run: "chmod +x sum.test.js" }) });
  await task.done();
  for (const { id } of (await team.paddock.listSandboxes()).items) await team.paddock.sandbox(id).delete();

  const { files } = await task.call("listTaskChanges");
  const read = async (input) => (await task.call("readTaskChange", input)).text();
  const parts = await Promise.all(files.map(({ id }) => read({ file: id })));
  expect(files).toMatchObject([{ path: "sum.js" }, { path: "sum.test.js", newMode: "100755" }]);
  expect(parts.join("")).toBe(await task.diff());
  expect(await read({ file: files[0].id, original: true })).toContain("+module.exports = (a, b) => a - b;");
});
