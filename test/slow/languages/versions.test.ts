import { expect, test } from "vitest";
import { packageMirrors } from "../../e2e/environments/support.ts";
import { taskWorld } from "../../e2e/tasks/support.ts";

const [{ newTeam, script }, mirrors] = await Promise.all([
  taskWorld(),
  packageMirrors({ conda: [["nodejs=22.11.0"]] }),
]);

async function taskOn(nvmrc, fields = {}) {
  const team = await newTeam({ files: { ".nvmrc": nvmrc } });
  await mirrors.useFor(team.paddock);
  const prompt = script({ run: "node --version > version.txt" }, { say: "Done." });
  return team.start({ prompt, egress: { rules: ["anthropic", "github", "conda"] }, ...fields });
}

test.for([
  ["twenty", /\.nvmrc: "twenty" is no version of node/],
  ["99", /node 99.*does not exist/s],
])("a task on the version %s fails before any token is spent", async ([version, cause]) => {
  const task = await (await taskOn(version)).settled();
  expect(task, JSON.stringify(task)).toMatchObject({ status: "failed", usage: { tokens: 0 } });
  expect(task.reason).toMatch(cause);
});

test("a tool that the caller sets, as nvm would name it, overrides the version file", async () => {
  const task = await taskOn("twenty", { environment: { tools: { node: "lts/jod" } } });
  await task.done();
  expect(await task.diff()).toContain("+v22.11.0");
});
