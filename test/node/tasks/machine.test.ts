import * as fc from "fast-check";
import { expect, test } from "vitest";
import { limits } from "../../../src/protocol/limits/index.ts";
import { hasSettled } from "../../../src/protocol/tasks/task.ts";
import { next, nextDeadline } from "../../../src/tasks/machine/next.ts";
import { revisionOf } from "../../../src/tasks/machine/ranking.ts";
import { FLAG, World } from "./world.ts";

const cost = (tokens, pricedUsd = 0) => ({ tokens, pricedUsd, unpricedTokens: 0 });

const FAIL = { passed: false };
const followUp = (mode = "build") => ({ type: "message", message: { id: "later", mode } });
const kinds = (world) => world.started.map((step) => step.do).join(" ");

test("a failed check goes back to the agent, and the work is delivered once it passes", () => {
  const world = new World({ deliver: "branch" }).play({ check: [FAIL] });
  expect(kinds(world)).toBe("prepare open turn collect check baseline open turn collect check deliver release");
  expect(world.started.findLast((step) => step.do === "turn").prompt).toMatchObject({ failedCheck: FAIL });
  expect(world.state).toMatchObject({ shown: { status: "done" }, best: 0, delivery: { branch: "paddock/task" } });
});

test("a task whose check keeps failing delivers nothing, until it is asked to", () => {
  const world = new World({ deliver: "branch" }).play({ check: [FAIL, FAIL, FAIL] });
  expect([world.state.shown.code, world.count("turn"), world.count("deliver")]).toEqual(["check_failed", 3, 0]);
  world.tell({ type: "deliver", settings: {} }).run();
  expect([world.state.shown.status, world.count("turn"), world.count("deliver")]).toEqual(["done", 3, 1]);
});

test.for([
  [
    "fails more tests",
    {
      check: [
        { ...FAIL, tests: { passed: 9, failed: 1 } },
        { ...FAIL, tests: { passed: 2, failed: 8 } },
      ],
    },
  ],
  ["breaks the build", { check: [{ ...FAIL, tests: { passed: 9, failed: 1 } }, FAIL] }],
  ["takes everything back", { check: [FAIL], collect: [{}, { lines: 0 }] }],
  ["leaves a merge unfinished", { check: [FAIL], collect: [{}, { problem: "A merge is unfinished." }] }],
])("a fix that %s does not replace the earlier diff, and a follow-up starts from that", ([, choices]) => {
  const world = new World({ fixes: 1 }).play(choices);
  const first = world.started.find((step) => step.do === "collect").id;
  expect([revisionOf(world.state.tries[0]).id, world.state.shown.code]).toEqual([first, "check_failed"]);
  expect(world.tell(followUp()).state.tries[0]).toMatchObject({ latest: { id: first }, needsRestore: true });
});

test("the best try passes, is not flagged, runs as many tests as the baseline, and only then is the smallest", () => {
  const tests = (passed) => ({ tests: { passed, failed: 0 } });
  const tries = [
    { collect: { lines: 1 }, check: { ...FAIL, ...tests(49) } },
    { collect: { lines: 1, flags: [FLAG] }, check: tests(50) },
    { collect: { lines: 1 }, check: tests(1) },
    { collect: { lines: 90 }, check: tests(50) },
    { collect: { lines: 40 }, check: tests(51) },
    { collect: { lines: 0 } },
  ];
  const choose = (step) => (step.do === "baseline" ? { tests: { passed: 49, failed: 1 } } : tries[step.try]?.[step.do]);
  const world = new World({ tries: tries.length, fixes: 0 }).run({ choose });
  expect([world.state.best, world.started.at(-1)]).toMatchObject([4, { do: "release", keep: [4] }]);
});

test("consent to CI changes that is given by hand does not reach a later follow-up", () => {
  const world = new World({ deliver: "branch" }).play({ deliver: [{ blocked: true }] });
  expect(world.tell({ type: "deliver", settings: { allowCiChanges: true } }).state.round.byHand.allowCiChanges).toBe(
    true,
  );
  const { round, settings } = world.run().tell(followUp()).state;
  expect([round.byHand, settings.delivery.allowCiChanges]).toEqual([undefined, undefined]);
});

test("a sandbox whose work could not be collected is kept, and a queued follow-up can be withdrawn", () => {
  const world = new World().play({}, "collect").tell({ type: "metered", try: 0, cost: cost(5) });
  world.tell(followUp()).tell({ type: "withdraw", message: "later" });
  world.tell({
    type: "failed",
    step: world.step("collect").id,
    failure: { code: "limit_exceeded", reason: "Too large." },
  });
  expect([world.run().started.at(-1), world.count("turn")]).toMatchObject([{ do: "release", keep: [0] }, 1]);
});

test("consent by hand ends when the agent has to resolve a conflict", () => {
  const world = new World({ deliver: "branch", fixes: 0 }).play({ deliver: [{ blocked: true }] });
  world.tell({ type: "deliver", settings: { allowCiChanges: true } });
  world.play({ deliver: [{ moved: "base" }], merge: [{ conflicts: ["a.ts"] }], check: [FAIL] });
  expect([world.state.shown.code, world.state.delivery]).toEqual(["check_failed", undefined]);
});

test("a message that is given by hand outlasts a catch-up and a delivery that is stopped", () => {
  const world = new World().run();
  world
    .tell({ type: "deliver", settings: { message: "Mine" } })
    .play({ deliver: [{ moved: "base" }, { blocked: true }] });
  const revision = revisionOf(world.state.tries[0]).id;
  expect(() => world.tell({ type: "deliver", revision: "earlier", settings: {} })).toThrow("has changed");
  expect(world.tell({ type: "deliver", revision, settings: {} }).state.round.byHand.message).toBe("Mine");
});

test("a catch-up that the agent gives up on leaves the diff that had passed", () => {
  const choices = {
    deliver: [{ moved: "base" }],
    merge: [{ conflicts: ["a.ts"] }],
    turn: [{}, { code: "provider_error" }],
  };
  const world = new World({ deliver: "branch" }).play(choices);
  expect([world.state.shown.code, revisionOf(world.state.tries[0]).check?.passed]).toEqual(["provider_error", true]);
});

test("another try cannot be delivered over commits that the first took in", () => {
  const world = new World({ tries: 2, deliver: "branch" }).play({ deliver: [{ moved: "base" }] });
  expect(() => world.tell({ type: "deliver", try: 1, settings: {} })).toThrow("other people's commits");
});

test("a baseline that breaks its machine stops no try, and a failed delivery drops no follow-up", () => {
  const failure = { code: "sandbox_failed", reason: "It broke." };
  const world = new World({ deliver: "branch" }).play({}, "baseline");
  world
    .tell({ type: "failed", step: world.step("baseline").id, failure })
    .play({}, "deliver")
    .tell(followUp());
  world.tell({ type: "failed", step: world.step("deliver").id, failure }).run();
  expect([world.state.shown.status, world.state.baseline.passed, world.count("turn")]).toEqual(["done", false, 2]);
});

test("a lower budget holds for the turn under way, and a new check forgets the old one's results", () => {
  const world = new World().play({}, "turn").tell({ type: "update", budget: { tokens: 10 } });
  expect(world.step("turn").limit).toEqual({ tokens: 0 });
  world.run().tell({ type: "check", fixes: 2, isNewCommand: true });
  expect(revisionOf(world.state.tries[0]).check).toBeUndefined();
});

test("a task with no changes is done, with the baseline for its check and no branch", () => {
  const world = new World({ deliver: "pull_request" }).play({ collect: [{ lines: 0 }] });
  expect([kinds(world), world.state.shown]).toEqual(["prepare open turn collect baseline release", { status: "done" }]);
});

test("a plan is neither collected nor checked, and its follow-up starts from a clean workspace", () => {
  const world = new World({ mode: "plan", deliver: "branch" }).run();
  expect([kinds(world), world.state.shown.status]).toEqual(["prepare open turn release", "done"]);
  expect(world.tell(followUp()).state.tries[0].needsRestore).toBe(true);
  expect(world.run().state.delivery).toBeDefined();
});

test.for([
  [{ tokens: 100 }, { tokens: 50 }, cost(60), { tokens: 500 }],
  [{ usd: 0.3 }, { usd: 0.15 }, cost(1, 0.15), { usd: 0.31 }],
  [{ usd: 1, tokens: 1e6 }, { usd: 0.5, tokens: 5e5 }, { ...cost(10_000), unpricedTokens: 10_000 }, { tokens: 1e6 }],
])(
  "tries share a budget of %j, wait asleep when it is spent, and go on when it is raised",
  ([budget, share, spent, raised]) => {
    const world = new World({ tries: 2, budget }).play({}, "turn");
    world.tell(world.reportOf(world.step("open")));
    expect(world.state.steps.map(({ limit }) => limit)).toEqual([share, share]);
    for (const index of [0, 1]) world.tell({ type: "metered", try: index, cost: spent });
    world.play({ turn: [{ code: "budget_exceeded" }, { code: "budget_exceeded" }] });
    expect(world.state.shown).toMatchObject({ status: "waiting", code: "budget_exceeded" });
    expect(world.started.at(-1)).toMatchObject({ do: "release", keep: [0, 1] });
    expect(world.tell({ type: "update", budget: raised }).run().state.shown.status).toBe("done");
  },
);

test("commits that others pushed are merged and checked before the delivery, and conflicts go to the agent", () => {
  const world = new World({ deliver: "branch" }).play({
    deliver: [{ moved: "branch" }, { moved: "base" }],
    merge: [{}, { conflicts: ["a.ts"] }],
  });
  expect(kinds(world)).toContain(
    "deliver open merge collect check deliver open merge turn collect check deliver release",
  );
  expect(world.started.findLast((step) => step.do === "turn").prompt).toEqual({
    caughtUp: { of: "base", conflicts: ["a.ts"] },
  });
});

test("work that a crash took back is asked for again, a limited number of times", () => {
  const once = new World().play({ collect: [{ lost: true }] });
  expect(once.started.findLast((step) => step.do === "turn").prompt).toEqual({
    message: "first",
    resumedAfter: "container_lost",
  });
  const always = new World().run({ choose: (step) => (step.do === "turn" ? { code: "container_lost" } : {}) });
  expect([always.state.shown.code, always.count("turn")]).toEqual(["container_lost", limits.resumptions + 1]);
});

test("only time spent working counts against the timeout, and the diff so far is collected", () => {
  const world = new World({ timeoutMs: 1000 });
  world.now = 5000;
  world.play({}, "turn");
  expect(nextDeadline(world.state)).toBe(6000);
  world.now = 6000;
  expect(world.tell({ type: "tick" }).run().state.shown.code).toBe("timed_out");
  expect(revisionOf(world.state.tries[0])).toBeDefined();
});

test("a settled task lets its sandbox go in time, and a follow-up still works then", () => {
  const world = new World().run();
  world.now = nextDeadline(world.state);
  expect([world.now, world.tell({ type: "tick" }).run().state.holds]).toEqual([limits.taskSandboxMs, "records"]);
  expect([nextDeadline(world.state), world.tell(followUp()).run().state.shown.status]).toEqual([undefined, "done"]);
});

test.for([
  [undefined, "done"],
  ["turn", "cancelled"],
])("a task that is closed during %s is %s, and gives up its sandbox at once", ([until, status]) => {
  const world = new World().run({ until }).tell({ type: "close" }).run();
  expect([world.state.shown.status, world.state.holds]).toEqual([status, "records"]);
  expect(world.tell(followUp()).run().state.holds).toBe("sandbox");
});

test("a task waits for a spent monthlyUsd until the quota changes or the month ends, and misses no change", () => {
  const refused = { code: "budget_exceeded", monthSpentUntil: 5000 };
  const waiting = () => new World().play({ turn: [refused] });
  expect(waiting().state.shown).toMatchObject({
    code: "budget_exceeded",
    reason: expect.stringContaining("monthlyUsd"),
  });
  expect(waiting().tell({ type: "quotaChanged" }).run().state.shown.status).toBe("done");

  const world = waiting();
  world.now = nextDeadline(world.state);
  expect([world.now, world.tell({ type: "tick" }).run().state.shown.status]).toEqual([5000, "done"]);

  const overtaken = new World().play({}, "turn").tell({ type: "quotaChanged" });
  expect(overtaken.play({ turn: [refused] }).state.shown.status).toBe("done");
});

test.for(["sandbox_slept", "budget_exceeded"])("in place, a turn that ends with %s is not taken up again", (code) => {
  const world = new World({ inPlace: true, hasCheck: false }).play({ turn: [{ code }] });
  expect([world.state.shown, world.count("turn")]).toMatchObject([{ status: "failed", code }, 1]);
  expect(world.started.at(-1)).toMatchObject({ do: "release", keep: [] });
  expect(world.tell(followUp()).run().count("prepare")).toBe(2);
});

const rarely = (value) => fc.oneof({ weight: 5, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary: value });
const choices = fc.record({
  code: rarely(fc.constantFrom("budget_exceeded", "container_lost", "sandbox_slept", "provider_error")),
  lost: rarely(fc.constant(true)),
  problem: rarely(fc.constant("A merge is unfinished.")),
  lines: fc.nat(3),
  passed: fc.boolean(),
  moved: rarely(fc.constantFrom("branch", "base")),
  conflicts: rarely(fc.constant(["a.ts"])),
  blocked: rarely(fc.constant(true)),
  spent: fc.nat(100),
});
const command = fc.oneof(
  fc.constantFrom("build", "plan").map(followUp),
  fc.constantFrom({ type: "cancel" }, { type: "tick" }),
  fc.record({ type: fc.constant("deliver"), try: fc.option(fc.nat(2), { nil: undefined }), settings: fc.constant({}) }),
);
const move = fc.oneof(
  { weight: 20, arbitrary: fc.record({ end: fc.nat(), choices }) },
  { weight: 1, arbitrary: fc.record({ fail: fc.nat() }) },
  { weight: 2, arbitrary: fc.record({ queue: fc.nat(), queued: fc.boolean() }) },
  { weight: 3, arbitrary: fc.record({ command, waitMs: fc.constantFrom(0, 400, limits.taskSandboxMs) }) },
);
const settings = fc.record({
  tries: fc.integer({ min: 1, max: 3 }),
  mode: fc.constantFrom("build", "build", "plan"),
  deliver: fc.constantFrom("diff", "branch"),
  hasCheck: fc.boolean(),
  inPlace: rarely(fc.constant(true)),
  fixes: fc.nat(2),
  budget: fc.option(fc.record({ tokens: fc.nat(1000) })),
  timeoutMs: rarely(fc.integer({ min: 1, max: 1000 })).map((value) => value ?? null),
});

function make(world, { end, choices, fail, queue, queued, command, waitMs }) {
  const { steps, tries } = world.state;
  const step = steps[(end ?? fail ?? queue) % steps.length];
  if (command) {
    world.now += waitMs;
    try {
      world.tell(command);
    } catch (error) {
      expect(error.code).toMatch(/conflict|invalid_argument/);
    }
  } else if (step && queue !== undefined) {
    world.tell({ type: "queued", step: step.id, queued });
  } else if (step) {
    if (step.do === "turn" && choices) {
      const tokens = Math.min(
        tries[step.try].cost.tokens + choices.spent,
        step.limit?.tokens ?? Number.POSITIVE_INFINITY,
      );
      world.tell({ type: "metered", try: step.try, cost: cost(tokens) });
    }
    if (!world.state.steps.some(({ id }) => id === step.id)) return;
    const failure = { code: "sandbox_failed", reason: "It broke." };
    const report = choices ? world.reportOf(step, choices) : { type: "failed", step: step.id, failure };
    world.tell(report);
    // A report that comes twice changes nothing.
    expect(JSON.parse(JSON.stringify(next(world.state, report, world.now)))).toEqual(world.state);
  }
}

function expectSound({ state }) {
  const { steps, tries, settings, shown, round, holds } = state;
  const ofTries = steps.filter((step) => "try" in step).map((step) => step.try);
  expect(new Set(ofTries).size, "one step at a time for each try").toBe(ofTries.length);
  if (steps.some((step) => step.do === "release" || step.do === "expire")) expect(steps).toHaveLength(1);
  expect(hasSettled(shown), "settled exactly when no round is open").toBe(!round);
  if (steps.length === 0)
    expect([holds === "machines", hasSettled(shown) || shown.status === "waiting"]).toEqual([false, true]);

  const promised = tries.map(
    ({ cost }, index) => steps.find((step) => step.try === index)?.limit?.tokens ?? cost.tokens,
  );
  if (settings.budget) expect(promised.reduce((a, b) => a + b)).toBeLessThanOrEqual(settings.budget.tokens);

  for (const step of steps.filter((each) => each.do === "deliver" && !round.outcome)) {
    const { check, problem } = revisionOf(tries[step.try]);
    expect([problem, round.mode]).toEqual([undefined, "build"]);
    if (settings.hasCheck && !round.byHand?.waivesCheck)
      expect(check.passed, "only checked work is delivered").toBe(true);
  }
}

test("whatever happens, in whatever order, a task stays sound and can always be brought to an end", async () => {
  const property = fc.property(settings, fc.array(move, { maxLength: 80, size: "max" }), (chosen, moves) => {
    const world = new World({ ...chosen, ...(chosen.inPlace && { tries: 1, deliver: "diff", budget: null }) });
    for (const each of moves.filter(({ command }) => !chosen.inPlace || command?.type !== "deliver")) {
      make(world, each);
      expectSound(world);
    }
    world.tell({ type: "update", budget: null, timeoutMs: null }).run();
    while (world.state.shown.code === "ci_changes" && world.state.round)
      world.tell({ type: "deliver", settings: {} }).run();
    expectSound(world);
    expect([hasSettled(world.state.shown), world.state.messages]).toEqual([true, []]);
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});
