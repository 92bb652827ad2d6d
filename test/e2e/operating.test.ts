import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { builtCli, envFor, folderWith, sh } from "./cli/support.ts";
import { platform } from "./support/paddock.ts";
import { taskWorld, useOperator } from "./tasks/support.ts";

const { newTeam, script } = await taskWorld();

test("an owner's admin sees a failed task, exports its work, and deletes it all while a sandbox runs", async () => {
  const team = await newTeam();
  const { paddock } = team;
  const cli = await builtCli(await envFor(paddock, platform));
  const artifact = `notes/${"long ".repeat(30)}é.txt`;
  const prompt = script(useOperator("*"), { run: `mkdir /artifacts/notes; echo seen > '/artifacts/${artifact}'` });
  const started = await team.start({ prompt, check: { command: "echo wrong; exit 1", fixes: 0 } });
  const sandbox = await paddock.create();
  await sandbox.sh("echo unsaved > note.txt; head -c 20M /dev/urandom > large");
  await sandbox.waitForProcess({ id: (await sandbox.startProcess({ command: "echo said" })).id });
  const task = await started.settled();

  const [overview] = (await cli.json(["overview"])).items;
  expect(overview.failed.items).toMatchObject([{ kind: "task", id: task.id, reason: task.reason }]);
  expect(overview.running.items).toContainEqual(expect.objectContaining({ kind: "sandbox", id: sandbox.id }));
  expect(overview.month.tokens).toBeGreaterThan(0);

  const cwd = folderWith();
  await cli.ok(["owners", "export", paddock.owner, "all.tar"], { cwd });
  sh(cwd, `tar -xf all.tar; tar -xf sandboxes/${sandbox.id}/files/files.tar`);
  const read = (path) => readFileSync(join(cwd, path), "utf8");
  expect(read("workspace/note.txt")).toBe("unsaved\n");
  expect(sh(cwd, "sha256sum < workspace/large")).toBe(await sandbox.sh("sha256sum < large"));
  expect(sh(cwd, `cat sandboxes/${sandbox.id}/processes/*/output.txt`)).toContain("said");
  expect(read(`tasks/${task.id}/tries/0/changes.patch`)).toBe(await started.diff());
  expect(read(`tasks/${task.id}/tries/0/conversation.jsonl`)).toContain(prompt);
  expect(read(`tasks/${task.id}/tries/0/artifacts/${artifact}`)).toBe("seen\n");
  expect(read(`tasks/${task.id}/checks/${task.tries[0].checks[0].id}.txt`)).toContain("wrong");
  expect(read(`sandboxes/${task.tries[0].sandbox}/checkouts/0/changes.patch`)).toContain("a * b");
  expect(read("usage/by-model.jsonl")).toMatch(/"tokens":[1-9]/);

  const sandboxes = [sandbox.id, task.tries[0].sandbox];
  const saves = await Promise.all(sandboxes.map((id) => paddock.act("latestSave", { sandbox: id })));
  const checkpoints = (await paddock.listAllCheckpoints()).items;
  const prefixes = [
    `owners/${paddock.owner}`,
    `tasks/1/${task.id}`,
    ...saves.map(({ id }) => `saves/${id}`),
    ...checkpoints.map(({ id }) => `checkpoints/${id}`),
  ];
  const keys = async () => (await Promise.all(prefixes.map((prefix) => paddock.act("storedKeys", { prefix })))).flat();
  expect(await keys()).not.toEqual([]);
  await cli.ok(["owners", "rm", paddock.owner, `--confirm=${paddock.owner}`]);
  await expect.poll(async () => (await paddock.getOwnerDeletion({ owner: paddock.owner })).deleting).toBe(false);
  expect(await keys()).toEqual([]);
  await expect.poll(sandbox.containers).toEqual([]);
});
