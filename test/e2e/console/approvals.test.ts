import { expect, test } from "vitest";
import { AGENTS, can, newSession, ownerWithModel, usualTest } from "../support/agents.ts";
import { audit } from "./audit.ts";
import { consoleBrowser } from "./support.ts";

const { paddock, script, callWith, unsavedSandbox } = await ownerWithModel();
const sandbox = await unsavedSandbox({ name: "asking" });
const { token } = await paddock.createToken();
const open = await consoleBrowser();

const NETWORK_OF = { claude: "lossy", codex: "slow" };

test.each(AGENTS)(
  "%s's edit is a diff, its command can be denied with a reason, and both stay legible",
  async (agent) => {
    const session = await newSession(sandbox, { agent, approvals: "ask" });
    const { page, see, press, fill } = await open(`/#token=${token}`, {
      at: `/sandboxes/asking?session=${session.id}`,
      network: NETWORK_OF[agent],
    });
    const card = page.locator(".request");
    const file = `/workspace/${agent}.txt`;
    const prompt = script({ create: file, content: "a new line\n" }, { run: "touch denied" });
    await fill("Prompt", prompt);
    await press("Send");

    await card.getByText("The agent asks to change 1 file").waitFor();
    await card.getByText("a new line").waitFor();
    await card.getByText(`from now on: any edit to "${file}"`).waitFor();
    expect(await card.textContent()).not.toMatch(/file_?path|"kind"|newText/i);
    await press("Allow");

    await card.locator(".command", { hasText: "touch denied" }).waitFor();
    await fill("Reason", "Use the other folder");
    await press("Deny");
    await see(/^Done/);
    expect(callWith(prompt).body).toContain("Use the other folder");
    await page.locator(".step", { hasText: "Use the other folder" }).getByText("denied", { exact: true }).waitFor();
    // The card has a read of its own, which may come after the transcript's. The focus moves when it goes.
    await card.waitFor({ state: "detached" });
    expect(await page.locator(":focus").getAttribute("name")).toBe("prompt");
    if (!can(agent).questions) return;

    const asking = script({ ask: "Which colour?", options: ["Red", "Teal"] });
    await session.submit(asking);
    await page.getByRole("radio", { name: "Teal" }).check();
    await fill("Note", "but darker");
    await page.reload();
    await press("Answer");
    await page.locator(".answers", { hasText: "Which colour?" }).getByText("Teal · but darker").waitFor();
    await expect.poll(() => callWith(asking).body).toContain("Teal, but darker");
  },
);

usualTest()("an edit to a file that exists shows the line that goes and the line that comes", async () => {
  await sandbox.sh("echo 'the old line' > edited.txt");
  const session = await newSession(sandbox, { agent: "claude", approvals: "ask" });
  const { page, press, see } = await open(`/#token=${token}`, { at: `/sandboxes/asking?session=${session.id}` });
  const file_path = "/workspace/edited.txt";
  const edit = { call: "Edit", input: { file_path, old_string: "the old line", new_string: "the new line" } };
  await session.submit(script({ call: "Read", input: { file_path } }, edit));
  await expect
    .poll(() => page.locator(".request").allTextContents())
    .toEqual([expect.stringMatching(/the old line.*the new line/s)]);
  await press("Allow");
  await see(/^Done/);
  expect(await sandbox.sh("cat edited.txt")).toBe("the new line");
});

usualTest()(
  "of several commands that come at once, a double click allows one, and the keyboard goes on to the next",
  async () => {
    const session = await newSession(sandbox, { agent: "claude", approvals: "ask" });
    const { page, doubleClick, see } = await open(`/#token=${token}`, {
      at: `/sandboxes/asking?session=${session.id}`,
    });
    // Claude Code asks about commands side by side only if they just read.
    const [run, ...alsoRun] = ["passwd", "group", "shells"].map((name) => `cat /etc/${name}`);
    const turn = await session.submit(script({ run, alsoRun }));
    const cards = page.locator(".request");
    await expect.poll(() => cards.count()).toBe(3);
    await audit(page);
    const [, ...others] = await cards.locator(".command").allTextContents();
    await doubleClick("Allow", cards.first());
    await expect.poll(() => cards.locator(".command").allTextContents()).toEqual(others);
    expect((await session.requests()).map(({ input }) => input.command)).toEqual(others);

    // The focus goes to the next card and not to its button, so one Enter too many allows nothing.
    await cards.first().getByRole("button", { name: "Allow", exact: true }).press("Enter");
    await expect.poll(() => page.locator(".request:focus .command").allTextContents()).toEqual(others.slice(1));
    await session.cancel(turn);
    await see(/^Stopped/);
  },
);

usualTest()("a request that waits shows in the list, the title, a notification and other sessions", async () => {
  const [idle, busy] = [
    await newSession(sandbox, { agent: "claude" }),
    await newSession(sandbox, { agent: "claude", approvals: "ask" }),
  ];
  const { page, see, press, fill, choose } = await open(`/#token=${token}`, { at: "/sandboxes" });
  await page.addInitScript(() => {
    // A headless browser always has the focus, and shows no notifications.
    document.hasFocus = () => false;
    window.Notification = class {
      static requestPermission = async () => "granted";
      constructor(title) {
        window.notified = title;
      }
    };
  });
  // What already waits at the first look gives no notification.
  await Promise.all([page.reload(), page.waitForResponse(/state=running/)]);
  await press("Notify me when an agent waits");

  const turn = await busy.submit(script({ run: "touch waits" }));
  await page.getByRole("list", { name: "Sandboxes" }).getByText("needs you").waitFor();
  await expect.poll(() => page.title()).toMatch(/^\(1\) /);
  expect(await page.evaluate(() => window.notified)).toBe("asking needs you");

  await page.goto(`/#/sandboxes/${sandbox.id}?session=${idle.id}`);
  await fill("Prompt", "Half a thought");
  await page.getByRole("link", { name: "another session needs you" }).click();
  await see("The agent asks to run a command");
  expect(await page.getByLabel("Prompt").inputValue()).toBe("");
  await choose("Session", idle.id);
  await expect.poll(() => page.getByLabel("Prompt").inputValue()).toBe("Half a thought");
  await busy.cancel(turn);
  await expect.poll(() => page.title()).toBe("asking · Paddock");
});
