import { expect } from "vitest";
import { initialState, next } from "../../../src/tasks/machine/next.ts";

const BASE = { checkpoint: "base", path: "/workspace", commit: "start", branch: "main" };

const review = ({ lines = 3, flags = [] } = {}) => ({
  changes: { files: Number(lines > 0), additions: lines, deletions: 0 },
  weight: { binaryFiles: 0, lines },
  flags,
});

export const FLAG = { kind: "check_changed", path: ".mocharc.json", message: "It changes how the check runs." };

/** The result of each kind of step when all goes well. `choices` changes it. */
const RESULTS = {
  prepare: () => ({ base: BASE }),
  open: (step) => ({ sandbox: `sandbox-${step.try}`, session: `session-${step.try}` }),
  merge: (_, { conflicts = [] }) => ({ conflicts }),
  turn: (_, { code, status = code ? "failed" : "done", monthSpentUntil }) => ({
    status,
    code,
    monthSpentUntil,
    endedAt: "now",
    hasText: true,
  }),
  collect: ({ id }, { lost, problem, ...size }) =>
    lost ? "lost" : { revision: { id, at: "now", problem, ...review(size) } },
  baseline: ({ id }, { tests }) => ({ check: { id, passed: false, exitCode: 1, durationMs: 1, tests } }),
  check: ({ id, try: index }, { passed = true, tests }, { tries }) => {
    const { changes, weight, flags } = tries[index].latest;
    const check = { id, passed, exitCode: Number(!passed), durationMs: 1, tests };
    return { check, review: { changes, weight, flags }, tree: `tree-${id}` };
  },
  compare: (_, { moved }) => ({ catchUp: moved && catchUp(moved) }),
  deliver({ id }, { moved, blocked }) {
    if (blocked) return { blocked: { code: "ci_changes", reason: "It changes a workflow." } };
    return moved ? { catchUp: catchUp(moved) } : { delivery: { branch: "paddock/task", commit: `commit-${id}` } };
  },
  release: () => null,
  expire: () => ({ baseKept: false }),
};

const catchUp = (of) => ({ of, from: "ours", to: "theirs", lineage: { base: "start", parents: ["theirs"] } });

/** A task's state machine, with a clock and a record of the steps that it has started. */
export class World {
  now = 0;
  started = [];

  constructor({ tries = 1, mode = "build", deliver = "diff", ...settings } = {}) {
    const all = { hasCheck: true, fixes: 2, budget: null, timeoutMs: null, delivery: { deliver }, ...settings };
    this.#become(initialState({ settings: all, tries, message: { id: "first", mode } }, this.now));
  }

  tell(fact) {
    this.#become(next(this.state, fact, this.now));
    return this;
  }

  reportOf(step, choices = {}) {
    return { type: "done", step: step.id, do: step.do, result: RESULTS[step.do](step, choices, this.state) };
  }

  /** Ends steps, oldest first, until none is left or one is of the kind `until`. `choose(step)` gives each its choices. */
  run({ choose = () => ({}), until } = {}) {
    for (let count = 0; this.state.steps.length > 0 && !this.step(until); count++) {
      expect(count, "steps in a row").toBeLessThan(1000);
      const [step] = this.state.steps;
      this.tell(this.reportOf(step, choose(step)));
    }
    return this;
  }

  /** The nth of `kind` gets the nth of `choices[kind]`. */
  play(choices, until) {
    const left = structuredClone(choices);
    return this.run({ choose: (step) => left[step.do]?.shift(), until });
  }

  step(kind) {
    return this.state.steps.find((step) => step.do === kind);
  }

  count(kind) {
    return this.started.filter((step) => step.do === kind).length;
  }

  #become(state) {
    // As it would come back from storage.
    this.state = JSON.parse(JSON.stringify(state));
    const known = new Set(this.started.map(({ id }) => id));
    for (const step of this.state.steps) {
      if (!known.has(step.id)) this.started.push({ ...step, prompt: this.state.tries[step.try]?.prompt });
    }
  }
}
