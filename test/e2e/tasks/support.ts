import { afterAll, expect } from "vitest";
import { startGitHost } from "../../../scripts/mocks/git-host.ts";
import { startScriptedModel } from "../../../scripts/scripted-model/server.ts";
import { hasSettled } from "../../../src/client/index.ts";
import { useModel } from "../support/agents.ts";
import { connect, platform } from "../support/paddock.ts";

export const CHECK = { command: "node --test" };

/** A project whose one test fails until `sum.js` is mended. */
export const PROJECT = {
  "sum.js": "// Adds two numbers.\n\nmodule.exports = (a, b) => a - b;\n",
  "sum.test.js": `require("node:test")("adds", () => require("node:assert").equal(require("./sum.js")(2, 3), 5));\n`,
};
export const useOperator = (operator) => ({ run: `sed -i 's/=> a . b/=> a ${operator} b/' sum.js` });
export const FIX = useOperator("+");

/** A git host and a scripted model for a test file. Await it at the top. */
export async function taskWorld() {
  const [host, model] = await Promise.all([startGitHost(), startScriptedModel()]);
  const owners = [];
  let count = 0;
  afterAll(async () => {
    for (const { paddock } of owners) {
      for (const { id } of (await paddock.listTasks({ limit: 1000 })).items) await paddock.deleteTask({ id });
      await paddock.deleteAll();
    }
    await Promise.all([host.close(), model.close()]);
  });

  /** A new owner with a repository of its own. On a platform of the test's own, the test clears up. */
  async function newTeam({ files = PROJECT, address = platform } = {}) {
    const name = `acme/site-${++count}`;
    const team = { paddock: connect(address), name, repo: { url: name } };
    if (address === platform) owners.push(team);
    await Promise.all([
      useModel(team.paddock, model),
      team.paddock.putEgressRule(host.rule()),
      host.create(name, files),
    ]);
    return Object.assign(team, {
      git: (...args) => host.git(name, ...args),
      pullRequests: () => host.pullRequests.filter(({ repository }) => repository === name),
      start: async (fields) => handleOn(team, (await team.paddock.createTask({ repo: team.repo, ...fields })).id),
    });
  }

  /** A prompt, never used before, on which the model plays `steps`. */
  function script(...steps) {
    const cue = `cue-${++count}.`;
    model.on(cue, ...steps);
    return cue;
  }

  return { host, model, newTeam, script };
}

export function handleOn(team, id) {
  const get = () => team.paddock.getTask({ id });
  /** Follows its events until the record is as wanted. A task that settles otherwise fails the test at once. */
  async function until(isWanted) {
    let task = await get();
    if (isWanted(task)) return task;
    for await (const { type } of await team.paddock.taskEvents({ id, after: task.cursor })) {
      if (!type.startsWith("task.")) continue;
      task = await get();
      if (isWanted(task)) break;
      expect(hasSettled(task), JSON.stringify(task)).toBe(false);
    }
    return task;
  }
  return {
    id,
    get,
    until,
    settled: () => until(hasSettled),
    waiting: () => until(({ status }) => status === "waiting"),
    async done() {
      const task = await until(hasSettled);
      expect(task.status, JSON.stringify(task)).toBe("done");
      return task;
    },
    call: (method, input) => team.paddock[method]({ id, ...input }),
    diff: async (input) => (await team.paddock.taskDiff({ id, ...input })).text(),
    events: async () => Array.fromAsync(await team.paddock.taskEvents({ id, follow: false })),
    async prompts() {
      return (await this.events()).filter(({ type }) => type === "task.message").map(({ prompt }) => prompt);
    },
  };
}

export async function sandboxStates({ paddock }) {
  return (await paddock.listSandboxes()).items.map(({ state }) => state);
}

/** Deletes the team's tasks, and expects that to leave nothing of them. */
export async function expectNothingLeft(team) {
  const { paddock } = team;
  for (const { id } of (await paddock.listTasks({ limit: 1000 })).items) {
    await paddock.deleteTask({ id });
    expect(await paddock.act("storedKeys", { prefix: `tasks/1/${id}` })).toEqual([]);
  }
  expect([await sandboxStates(team), (await paddock.listAllCheckpoints()).items]).toEqual([[], []]);
}
