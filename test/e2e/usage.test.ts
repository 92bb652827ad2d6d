import { expect, test } from "vitest";
import { builtCli } from "./cli/support.ts";
import { containing } from "./support/agents.ts";
import { platform } from "./support/paddock.ts";
import { FIX, taskWorld } from "./tasks/support.ts";

const { model, newTeam, script } = await taskWorld();
const team = await newTeam();
const cli = await builtCli({ PADDOCK_URL: platform.url, PADDOCK_TOKEN: platform.token });
const { owner } = team.paddock;

/** Each scripted call has 60 tokens of input, 40 read from the cache, and 10 of output. */
const MICRODOLLARS_A_CALL = {
  "claude-sonnet-4-5": 60 * 3 + 40 * 0.3 + 10 * 15,
  "gpt-5.5": 60 * 5 + 40 * 0.5 + 10 * 30,
};
const costOfCalls = (calls) => calls.reduce((total, call) => total + MICRODOLLARS_A_CALL[call.model], 0) / 1e6;

test("two agents at once pass a monthlyUsd by one call and go on when it is lifted, and the report outlives them", async () => {
  await cli.ok(["quota", owner, "--monthly-usd", "0.0001"]);
  const tries = [
    { agent: "claude", model: "claude-sonnet-4-5" },
    { agent: "codex", model: "gpt-5.5" },
  ];
  const task = await team.start({ prompt: script(FIX), tries, budget: { usd: 500 }, labels: { team: "web" } });
  expect(await task.waiting()).toMatchObject({ code: "budget_exceeded", reason: containing("monthlyUsd") });
  expect(model.calls).toHaveLength(1);

  await cli.ok(["quota", owner, "--monthly-usd", "none"]);
  const { usage, containerMs } = await task.done();
  expect(usage).toEqual({ tokens: 110 * model.calls.length, usd: costOfCalls(model.calls) });
  expect(containerMs).toBeGreaterThan(0);
  await task.call("deleteTask");

  const report = (by) => cli.json(["usage", "--by", by, "--owner", owner]);
  const [byModel, byRepo, byLabel] = await Promise.all(["model", "repo", "label"].map(report));
  for (const { model: name } of tries) {
    const { usd } = byModel.items.find(({ key }) => key === name);
    expect(usd).toBe(costOfCalls(model.calls.filter((call) => call.model === name)));
  }
  expect(byRepo.items[0]).toMatchObject({ key: `github.com/${team.name}`, ...usage });
  expect(byLabel.items).toMatchObject([{ key: "team=web", ...usage }]);
  expect(byLabel.total.containerMs).toBeGreaterThanOrEqual(containerMs);
  const { stdout } = await cli.ok(["usage", "--owner", owner]);
  expect(stdout).toMatch(/\nDAY +COST.*\nMODEL +COST.*\ngpt-5\.5 +\$0\.00\d+ .*\nREPO +COST/s);
});
