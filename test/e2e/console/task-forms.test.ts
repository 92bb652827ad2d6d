import { expect, test } from "vitest";
import { ownerWithModel } from "../support/agents.ts";
import { consoleBrowser } from "./support.ts";

const { paddock } = await ownerWithModel();
// So its tasks only wait.
await paddock.setQuota({ owner: paddock.owner, running: 0 });
const { token } = await paddock.createToken();
const open = await consoleBrowser();

test("a copy of a task keeps its tries, its approvals, its rules and its limits", async () => {
  const same = {
    approvals: "ask",
    tries: [{ agent: "claude", model: "first" }, { agent: "claude", model: "second" }, { agent: "codex" }],
    egress: { rules: ["anthropic", "openai", "github"], allow: ["docs.test"] },
    check: { command: "true", fixes: 0 },
    budget: { usd: 3 },
    timeoutMs: 600_000,
  };
  const { id } = await paddock.createTask({ prompt: "Go.", repo: { url: "acme/site" }, ...same });
  const { page, press } = await open(`/#token=${token}`, { at: `/?like=${id}`, network: "lossy" });
  await press("Start task");
  await page.waitForURL(/#\/tasks\/./);
  const [copy] = (await paddock.listTasks()).items;
  expect(copy.id).not.toBe(id);
  expect(await paddock.getTask({ id: copy.id })).toMatchObject(same);
});

test("the form says how many agents each try is given to, and refuses too many tries", async () => {
  const { see, fill, choose, press } = await open(`/#token=${token}`);
  await fill("Task", "Go.");
  await choose("Agent", { label: "Each of 4 agents" });
  await choose("Tries", "3");
  await press("Start task");
  await see("That makes 12 tries");
});
