import { expect, test } from "vitest";
import { AGENTS, newSession, ownerWithModel } from "../support/agents.ts";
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
    expect(await card.textContent()).not.toMatch(/file_path|"kind"/);
    await press("Allow");

    await card.locator(".command", { hasText: "touch denied" }).waitFor();
    await fill("Reason", "Use the other folder");
    await press("Deny");
    await see(/^Done/);
    expect(callWith(prompt).body).toContain("Use the other folder");
    await page.locator(".step", { hasText: "Use the other folder" }).getByText("denied", { exact: true }).waitFor();
    expect(await page.locator(":focus").getAttribute("name")).toBe("prompt");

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

test("a request that waits shows in the list, the title, a notification and other sessions", async () => {
  const [idle, busy] = [
    await newSession(sandbox, { agent: "claude" }),
    await newSession(sandbox, { agent: "claude", approvals: "ask" }),
  ];
  const { page, see, press } = await open(`/#token=${token}`, { at: "/sandboxes" });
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
  await page.reload();
  await press("Notify me when an agent waits");

  const turn = await busy.submit(script({ run: "touch waits" }));
  await page.getByRole("list", { name: "Sandboxes" }).getByText("needs you").waitFor();
  await expect.poll(() => page.title()).toMatch(/^\(1\) /);
  expect(await page.evaluate(() => window.notified)).toBe("asking needs you");

  await page.goto(`/#/sandboxes/${sandbox.id}?session=${idle.id}`);
  await page.getByRole("link", { name: "another session needs you" }).click();
  await see("The agent asks to run a command");
  await busy.cancel(turn);
  await expect.poll(() => page.title()).toBe("asking · Paddock");
});
