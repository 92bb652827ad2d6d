import { setTimeout as delay } from "node:timers/promises";
import { expect, test } from "vitest";
import { hasSettled } from "../../src/client/index.ts";
import { expectNothingLeft, taskWorld } from "../e2e/tasks/support.ts";
import { containerCount } from "./footprint.ts";

const TASKS = Number(process.env.PADDOCK_SOAK_TASKS ?? 100);
const QUOTA = 5;

const { model, newTeam, script } = await taskWorld();

/** Task `index` must write its number. Every tenth first gets it wrong, has two tries, or is delivered as a pull request. */
function fieldsOf(index) {
  const write = (answer) => ({ run: `echo ${answer} > answer.txt` });
  const needsFix = index % 10 === 1;
  model.on(`wanted-${index}.`, write(index));
  return {
    prompt: script(write(needsFix ? "wrong" : index)),
    check:
      index % 2 ? { command: `grep -qx ${index} answer.txt || { echo wanted-$((${index})).; exit 1; }` } : undefined,
    tries: index % 10 === 3 ? [{ agent: "claude" }, { agent: "codex" }] : 1,
    deliver: index % 10 === 5 ? "pull_request" : "diff",
  };
}

test(`${TASKS} tasks that are submitted at once against a quota of ${QUOTA} all finish right`, async () => {
  const team = await newTeam();
  const { paddock } = team;
  await paddock.setQuota({ owner: paddock.owner, running: QUOTA });
  const startedAt = Date.now();
  const tasks = await Promise.all(Array.from({ length: TASKS }, (_, index) => team.start(fieldsOf(index))));

  let mostAwake = 0;
  for (let open = TASKS; open > 0; await delay(1000)) {
    const sandboxes = (await paddock.listSandboxes({ limit: 1000 })).items;
    mostAwake = Math.max(mostAwake, sandboxes.filter(({ state }) => state !== "sleeping").length);
    open = (await paddock.listTasks({ limit: 1000 })).items.filter((task) => !hasSettled(task)).length;
  }
  console.log(
    `${TASKS} tasks took ${Math.round((Date.now() - startedAt) / 1000)} s, with ${mostAwake} sandboxes awake at most`,
  );

  for (const [index, task] of tasks.entries()) {
    const { tries, best, delivery } = await task.done();
    expect(await task.diff()).toMatch(new RegExp(`\\n\\+${index}\\n$`));
    const passes = index % 10 === 1 ? [false, true] : index % 2 ? [true] : [];
    expect(tries[best].checks.map(({ passed }) => passed)).toEqual(passes);
    if (delivery) expect(await team.git("show", `${delivery.branch}:answer.txt`)).toBe(String(index));
  }
  expect([mostAwake, team.pullRequests().length]).toEqual([QUOTA, tasks.filter((_, index) => index % 10 === 5).length]);
  expect((await paddock.listSandboxes({ limit: 1000 })).items.map(({ state }) => state)).toEqual(
    Array(TASKS).fill("sleeping"),
  );
  await expectNothingLeft(team);
  expect(await paddock.act("storedKeys", { prefix: "checkpoints/" })).toEqual([]);
  await expect.poll(containerCount, { timeout: 300_000, interval: 2000 }).toBe(0);
}, 3_600_000);
