import "./choose-agents.ts";
import { expect, test } from "vitest";
import { ACP_AGENTS } from "../../e2e/support/agents.ts";
import { CHECK, FIX, taskWorld } from "../../e2e/tasks/support.ts";

const { newTeam, script } = await taskWorld();

test("each is a try of one task, passes its check and leaves nothing of its own in the diff", async () => {
  const team = await newTeam();
  const task = await team.start({ prompt: script(FIX), check: CHECK, tries: ACP_AGENTS.map((agent) => ({ agent })) });
  const { tries, usage } = await task.done();
  expect(tries).toMatchObject(ACP_AGENTS.map((agent) => ({ agent, checks: [{ passed: true }] })));
  expect(usage.tokens).toBe(ACP_AGENTS.length * 2 * 110);
  for (const index of ACP_AGENTS.keys())
    expect((await task.diff({ try: index })).match(/^diff --git .*/gm)).toEqual(["diff --git a/sum.js b/sum.js"]);
}, 600_000);
