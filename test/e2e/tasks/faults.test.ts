import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { hasSettled } from "../../../src/client/index.ts";
import { pause } from "../support/agents.ts";
import { connect } from "../support/paddock.ts";
import { startTestPlatform } from "../support/test-platform.ts";
import { CHECK, expectNothingLeft, FIX, sandboxStates, taskWorld } from "./support.ts";

const { newTeam, script } = await taskWorld();

const STAGES = ["prepare", "turn", "collect", "baseline", "check", "deliver", "release"];
const COUNT_RUNS = { run: "echo ran >> runs.txt; sleep 1" };

/** Each says whether it struck. */
const FAULTS = {
  "a reset of the task's object": async ({ paddock }, task) =>
    Boolean(await paddock.act("resetTask", { task: task.id })),
  "a reset of the sandbox's object": async (_team, _task, sandbox) => Boolean(await sandbox.resetObject()),
  async "a killed container"({ paddock }, _task, sandbox) {
    const [container] = await sandbox.containers();
    // It may be gone by now.
    return container !== undefined && paddock.docker("kill", container).then(Boolean, () => false);
  },
};

async function sandboxOfStep({ paddock }, task, step) {
  const role = ["baseline", "check", "deliver"].includes(step.do) ? `step-${step.id}` : "try-0";
  const found = (await paddock.listSandboxes()).items.find(({ name }) => name === `task-${task.id}-${role}`);
  return found && paddock.sandbox(found.id);
}

async function expectDeliveredOnce(team, task) {
  const { delivery, tries } = await task.done();
  expect(await team.git("rev-list", `main..${delivery.branch}`)).toBe(delivery.commit);
  expect(await team.git("show", `${delivery.branch}:sum.js`)).toContain("a + b");
  expect([team.pullRequests().length, tries[0].checks]).toMatchObject([1, [{ passed: true }]]);

  const events = await task.events();
  const told = events.filter(({ type }) =>
    /^(turn\.(queued|started|ended)|tool\.|try\.|task\.(delivered|baseline))/.test(type),
  );
  const keys = told.map(({ type, turn, call }) => JSON.stringify([type, turn, call]));
  expect(keys).toEqual([...new Set(keys)]);
  expect(events.filter(({ type, status }) => type === "task.status" && status === "done")).toHaveLength(1);
  expect(await sandboxStates(team)).toEqual(["sleeping"]);
  return {
    runs: await team.git("show", `${delivery.branch}:runs.txt`),
    turns: events.filter(({ type }) => type === "turn.queued").length,
  };
}

test.for(Object.keys(FAULTS))(
  "after %s at each stage, a task finishes and does nothing twice",
  { timeout: 600_000 },
  async (fault) => {
    const team = await newTeam();
    const task = await team.start({ prompt: script(COUNT_RUNS, FIX), check: CHECK, deliver: "pull_request" });
    const struck = new Set();
    for (let state; !state || !hasSettled(state.shown); await delay(20)) {
      state = await team.paddock.act("taskState", { task: task.id });
      for (const step of state.steps.filter((each) => STAGES.includes(each.do) && !struck.has(each.do))) {
        const sandbox = await sandboxOfStep(team, task, step);
        if (sandbox && (await FAULTS[fault](team, task, sandbox))) struck.add(step.do);
      }
    }
    // The others can be over before a look from outside finds them.
    expect([...struck]).toEqual(expect.arrayContaining(["prepare", "turn", "check", "deliver"]));

    const { runs, turns } = await expectDeliveredOnce(team, task);
    // A turn that died with its container is taken up again as a new one.
    if (fault !== "a killed container") expect({ runs, turns }).toEqual({ runs: "ran", turns: 1 });
    await expectNothingLeft(team);
  },
);

test("a task goes on by itself after the server was stopped in the middle of its turn", async () => {
  const stateDir = await mkdtemp(join(tmpdir(), "paddock-restart-"));
  let running = await startTestPlatform(stateDir);
  onTestFinished(async () => {
    await running.stop({ discard: true });
    await rm(stateDir, { recursive: true });
  });
  const team = await newTeam({ address: running.address });
  const midway = pause(FIX);
  const prompt = script({ run: "[ -e runs.txt ] || date +%N > runs.txt" }, midway.step);
  const task = await team.start({ prompt, check: CHECK, deliver: "pull_request" });
  await midway.reached;
  const { sandbox } = (await task.get()).tries[0];
  const before = await team.paddock.sandbox(sandbox).sh("cat runs.txt");
  await team.paddock.sleepAll();
  await running.stop();

  running = await startTestPlatform(stateDir);
  midway.go();
  // Nobody asks the server anything until the pull request is there.
  await expect.poll(() => team.pullRequests(), { timeout: 180_000 }).toHaveLength(1);
  team.paddock = connect(running.address, team.paddock.owner);
  expect(await expectDeliveredOnce(team, task)).toEqual({ runs: before, turns: 2 });
}, 600_000);
