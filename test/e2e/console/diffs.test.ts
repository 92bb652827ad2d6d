import { expect, test } from "vitest";
import { BEFORE, CHANGE } from "../../programs/repository/messy-diff.ts";
import { newSession, ownerWithModel } from "../support/agents.ts";

import { audit } from "./audit.ts";
import { NETWORKS } from "./networks.ts";
import { consoleBrowser } from "./support.ts";

const { paddock } = await ownerWithModel();

const browse = await consoleBrowser();
const sandbox = await paddock.create();

const { token } = await paddock.createToken();

async function open(options) {
  const opened = await browse(`/#token=${token}`, {
    at: `/sandboxes/${sandbox.id}`,
    viewport: { width: 1700, height: 1000 },
    ...options,
  });
  const { page } = opened;
  /** Scrolls to a file, and waits until it shows each of `texts`. */
  async function file(path, ...texts) {
    const card = page.locator(`.file-diff[aria-label=${JSON.stringify(path)}]`);
    // Files that load meanwhile may push it away again.
    const isShown = async (text) => {
      await card.evaluate((element) => element.scrollIntoView());
      return card.getByText(text).first().isVisible();
    };
    for (const text of ["Viewed", ...texts])
      await expect.poll(() => isShown(text), { interval: 50, message: `${text}` }).toBe(true);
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
  await expect.poll(() => sum.locator(".changed").allTextContents()).toEqual(["-", "+"]);
  await sum.locator(".hljs-keyword", { hasText: "export" }).first().waitFor();
  await sum.getByRole("button", { name: "Show 97 unchanged lines" }).click();
  expect((await sum.getByRole("row", { name: /^1 1 const line1 = 0/ }).boundingBox()).height).toBe(20);

  const data = await file("data.csv");
  await data.getByRole("button", { name: "Show it" }).click();
  await file("data.csv", "is cut after 1 MiB", /^1,a row/);
}

test("with no repository every file is new, and an edit that no event tells of appears by itself", async () => {
  await sandbox.sh(BEFORE);
  const { page, file } = await open();
  await file("config", "added", "settings");
  await sandbox.sh("echo later > a.txt");
  await file("a.txt", "later");
  await page.close();
  await sandbox.sh("rm a.txt");
  await sandbox.registerCheckout({ install: false });
  await sandbox.sh(CHANGE);
});

test.for(NETWORKS)("on a %s network, each file of a messy diff is shown for what it is", async (network) => {
  await expectTheMessyDiff(await open({ network }));
});

test("a viewed mark outlasts a reload, and goes when its file changes", async () => {
  const { page, file, see } = await open();
  for (const path of ["gone.txt", "trojan.js"]) await (await file(path)).getByLabel("Viewed").check();
  await page.reload();
  await see("2 viewed");
  await file("sum.js", "line100");
  await audit(page);
  await sandbox.sh("echo 'again();' >> trojan.js");
  await see("1 viewed");
  await file("trojan.js", "again");
});

test("a sleeping sandbox shows all of it, on a phone too, and stays asleep", async () => {
  await sandbox.sleep();
  await sandbox.resetObject();
  const opened = await open({ viewport: { width: 390, height: 800 } });
  await expectTheMessyDiff(opened);
  expect(await opened.page.getByRole("tabpanel").evaluate((panel) => panel.scrollWidth - panel.clientWidth)).toBe(0);
  expect([(await sandbox.get()).state, await sandbox.containers()]).toEqual(["sleeping", []]);
});

test("a session's worktree is shown, and of its 1,000 files only those in view are read", async () => {
  const session = await newSession(sandbox, { agent: "claude", worktree: true });
  const { cwd } = await sandbox.getSession({ session: session.id });
  await sandbox.sh(`cd ${cwd}; mkdir many; for n in $(seq 1000 1999); do echo "number = $n" > many/$n.py; done`);
  const { page, see } = await open({ network: "slow" });
  let reads = 0;
  page.on("request", (request) => (reads += request.url().includes("/diff/files/")));
  await see("1,000 files changed");
  await page.getByLabel("Filter files").fill("1777");
  await page.getByRole("navigation", { name: "Changed files" }).getByText("1777.py").click();
  await see("number = 1780");
  await page.reload();
  await see("number = 1780");
  const heightOnScreen = async () => (await page.getByText("number = 1777").boundingBox()).y;
  await expect.poll(heightOnScreen).toSatisfy((y) => y > 0 && y < 500);
  expect(reads).toBeLessThan(150);
});

test("text that a grammar cannot finish leaves the page and the other files' colours working", async () => {
  const other = await paddock.create();
  await other.sh("seq 20000 > numbers.txt");
  await other.registerCheckout({ install: false });
  await other.sh(`yes 'words with no end to them that go on and on and on and on and on and on and on and' | head -900 > a.cs
    printf '/* licence\\n%02000d */\\nreturn steal();\\n' 0 > b.js; echo last >> numbers.txt`);
  const { file } = await open({ at: `/sandboxes/${other.id}` });
  await file("a.cs", "words with no end");
  await (await file("b.js", "steal")).locator(".hljs-keyword", { hasText: "return" }).waitFor();
  const numbers = await file("numbers.txt", "last");
  await numbers.getByRole("button", { name: "Show 1,500 of 19,997 unchanged lines" }).click();
  await numbers.getByRole("button", { name: "Show 1,500 of 18,497 unchanged lines" }).waitFor();

  const { revision } = await other.gitStatus();
  expect((await other.listDiffFiles()).revision).toBe(revision);
  await other.sleep();
  expect((await other.listDiffFiles()).revision).toBe(revision);
});
