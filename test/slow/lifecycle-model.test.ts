import * as fc from "fast-check";
import { expect, test } from "vitest";
import { newOwner } from "../e2e/support/paddock.ts";
import { removeSnapshot } from "../e2e/support/saves.ts";

const paddock = newOwner();

/** What a caller may be told when a fault meets its call. Anything else fails the test. */
function tolerate(error) {
  if (error.code !== "interrupted" && error.code !== "unavailable") throw error;
}

const steps = {
  async write(sandbox, model) {
    const name = `write-${model.attempts++}`;
    const acknowledge = () => model.writes.push({ name, acknowledgedAt: Date.now() });
    await sandbox.sh(`echo ${name} > ${name}`).then(acknowledge, tolerate);
  },
  sleep: (sandbox) => sandbox.sleep().catch(tolerate),
  writeDuringSleep: (sandbox, model) =>
    Promise.all([steps.write(sandbox, model), steps.sleep(sandbox), steps.write(sandbox, model)]),
  checkpoint: (sandbox, model) => sandbox.createCheckpoint().then(({ id }) => model.checkpoints.push(id), tolerate),
  async rollBack(sandbox, model) {
    if (model.checkpoints.length > 0) await sandbox.rollBack({ checkpoint: model.checkpoints.at(-1) }).catch(tolerate);
  },
  resetObject: (sandbox) => sandbox.resetObject(),
  async resetDuringSleep(sandbox, model) {
    const sleeping = steps.sleep(sandbox);
    await new Promise((resolve) => setTimeout(resolve, (model.attempts * 170) % 900));
    await Promise.all([sandbox.resetObject(), sleeping]);
  },
  async killContainer(sandbox) {
    if ((await sandbox.containers()).length > 0) await sandbox.killContainer();
  },
  async killDaemon(sandbox) {
    await sandbox.wake().then(() => sandbox.asRoot("pkill -KILL -f '[d]aemon/main.cjs' || true"), tolerate);
  },
  async failingSleep(sandbox) {
    await sandbox.snapshots("fail");
    await steps.sleep(sandbox);
    await sandbox.snapshots("work");
  },
  async loseSnapshot(sandbox) {
    const slept = await steps.sleep(sandbox);
    if (slept?.savedAt) await removeSnapshot(paddock, sandbox);
  },
};

async function expectNothingSilentlyLost(sandbox, model) {
  let present;
  await expect.poll(async () => (present = await sandbox.sh("cat /dev/null $(ls)").catch(tolerate))).toBeDefined();
  const rollbacks = (await sandbox.pastEvents()).filter(({ type }) => type === "sandbox.rolled_back");
  const reported = ({ acknowledgedAt }) =>
    rollbacks.some(({ to, at }) => Date.parse(to) <= acknowledgedAt && acknowledgedAt <= Date.parse(at));
  expect(model.writes.filter((write) => !present.split("\n").includes(write.name) && !reported(write))).toEqual([]);
}

const SEED = Number(process.env.PADDOCK_TEST_SEED ?? 20_261_231);
const everyStepTwice = Object.keys(steps).flatMap((name) => [name, name]);
const [plan] = await fc.sample(fc.shuffledSubarray(everyStepTwice, { minLength: everyStepTwice.length }), {
  seed: SEED,
  numRuns: 1,
});

test(`over random calls and faults, no acknowledged write is missing unless a rollback was reported (seed ${SEED})`, async () => {
  const sandbox = await paddock.create();
  const model = { attempts: 0, writes: [], checkpoints: [] };
  for (const name of plan) {
    await steps.write(sandbox, model);
    await steps[name](sandbox, model);
    await expectNothingSilentlyLost(sandbox, model);
  }
  expect(model.writes.length).toBeGreaterThanOrEqual(plan.length);
}, 300_000);
