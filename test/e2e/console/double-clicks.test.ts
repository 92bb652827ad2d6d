import { expect, test } from "vitest";
import { newSession, ownerWithModel, pause } from "../support/agents.ts";
import { consoleBrowser } from "./support.ts";

const { paddock, script } = await ownerWithModel();
const open = await consoleBrowser();

test("a double click on any control that acts makes one call", async () => {
  const sandbox = await paddock.create({ name: "twice", egress: { allow: ["one.test", "two.test"] } });
  await sandbox.snapshots("fail");
  const session = await newSession(sandbox, { agent: "claude", approvals: "ask" });
  const { page, see, fill, tab, doubleClick } = await open(`/#token=${(await paddock.createToken()).token}`, {
    at: "/sandboxes/twice",
  });
  const [panel, dialog] = [page.getByRole("tabpanel"), page.getByRole("dialog")];
  const calls = [];
  page.on("requestfinished", (request) => {
    const call = `${request.method()} ${new URL(request.url()).pathname}`;
    if (!/^GET|ticket/.test(call)) calls.push(call);
  });

  /** A second call would come before the next control's first, and so fail that one's check, or the last. */
  async function once(name, call, { within = page, asks = false } = {}) {
    await doubleClick(name, within);
    if (asks) await doubleClick(name, dialog);
    await expect.poll(() => calls.length).toBeGreaterThan(0);
    expect(calls.splice(0), name).toEqual([expect.stringMatching(call)]);
  }

  await once("Track changes from now", /register$/);

  const { step, reached, go } = pause();
  const runs = ["a", "b", "c", "d"].map((name) => ({ run: `touch ${name}` }));
  await fill("Prompt", script(...runs, { ask: "Which?", options: ["This", "That"] }, step));
  await once("Send", /turns$/);
  for (const [index, name] of ["Allow", "Allow for this session", "Deny", "Allow"].entries()) {
    await page.locator(".request", { hasText: runs[index].run }).waitFor();
    await once(name, /requests/);
  }
  await page.getByRole("radio", { name: "This" }).check();
  await once("Answer", /requests/);
  await reached;
  await fill("Prompt", "Never mind.");
  await once("Queue", /turns$/);
  const second = await session.submit(script(step));
  await once("Withdraw", /cancel$/);
  await once("Stop", /cancel$/);
  await expect.poll(async () => (await session.call("getTurn", { turn: second.id })).status).toBe("running");
  await session.cancel(second);
  go();
  await once("Send again", /turns$/);
  await session.finish(script(), { mode: "plan" });
  await once("Carry out the plan", /turns$/);

  await tab("Terminal");
  await once("Open a terminal", /terminals$/);
  await once("New", /terminals$/);
  await once("Close", /^DELETE .*terminals/, { within: panel, asks: true });

  await tab("Processes");
  await fill("Command", "sleep 600");
  await once("Start", /processes$/);
  await once("Stop", /kill$/, { within: panel });

  await tab("Previews");
  await fill("Port", "3000");
  await once("Create preview", /previews$/);
  await once("Revoke", /^DELETE .*previews/, { asks: true });

  await tab("Network");
  await once("Stop allowing one.test", /egress/);
  await once("Allow one.test", /egress/);

  await page.getByRole("button", { name: "Change budget" }).click();
  await fill("New budget", "90000");
  await once("Set budget", /^PATCH/);
  await page.getByRole("button", { name: "Change budget" }).click();
  await once("Lift budget", /^PATCH/);

  await sandbox.snapshots("work");
  await tab("Checkpoints");
  await once("Take checkpoint", /checkpoints$/);
  await once("Roll back", /rollback$/, { asks: true });
  await once("Sleep", /sleep$/);
  await once("Wake", /wake$/);
  await sandbox.disallowHosts({ hosts: ["two.test"] });
  await page.reload();
  await doubleClick("Fork");
  await dialog.getByText("two.test (you have since stopped allowing this)").waitFor();
  await once("Fork", /sandboxes$/, { within: dialog });
  await page.getByRole("heading", { name: /^twice-fork-/ }).waitFor();
  await once("Delete", /^DELETE .*sandboxes/, { within: page.locator("main > header"), asks: true });

  await sandbox.delete();
  await page.goto("/#/sandboxes");
  await see("its sandbox is deleted");
  await once("Delete", /^DELETE .*checkpoints/, { asks: true });
  await page.getByRole("list", { name: "Checkpoints" }).waitFor({ state: "detached" });
  await once("Create sandbox", /sandboxes$/);
  await see("Give an agent a task");
  expect(calls).toEqual([]);
});
