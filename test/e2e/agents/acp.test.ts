import { expect, test } from "vitest";
import { ACP_AGENTS, chooseAgents, newSession, ownerWithModel, ROUTES } from "../support/agents.ts";

// One flow for each. test/slow/acp-agents runs all the other tests of this folder for them.
chooseAgents(ACP_AGENTS);
const { script, callWith, unsavedSandbox } = await ownerWithModel();
const sandbox = await unsavedSandbox();

test.each(ACP_AGENTS)("%s asks and streams, and then plans in a new process with what it knew", async (agent) => {
  const session = await newSession(sandbox, { agent, approvals: "ask" });
  const first = script({ run: `id -un > ${agent}` }, { say: ["All ", "done."] });
  const turn = await session.submit(first);
  await session.answer(await session.nextRequest(), { decision: "allow" });
  expect(await session.ended(turn)).toMatchObject({ status: "done", text: "All done.", usage: { outputTokens: 20 } });
  const deltas = (await session.events()).filter(({ type }) => type === "message.delta");
  expect(deltas.map(({ text }) => text).join("")).toBe("All done.");

  await session.call("updateSession", { approvals: "never" });
  const second = script({ run: `echo changed > ${agent}` });
  await session.finish(second, { mode: "plan" });
  expect(callWith(second).key).toBe(ROUTES[agent].key);
  expect(callWith(second).body.match(/cue-\d+\./g)).toEqual([first, second]);
  expect(await sandbox.sh(`cat ${agent}`)).toBe("agent");
  await session.call("deleteSession");
});
