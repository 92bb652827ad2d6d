import { expect, test } from "vitest";
import { AGENTS, newSession, ownerWithModel } from "../support/agents.ts";
import { useHosts } from "./support.ts";

const { paddock, script } = await ownerWithModel();
const { host } = await useHosts(paddock);

// While ~/hold is there, it stops between its two halves, and says so.
const INSTALL = `test -e early.txt || echo early > early.txt
while [ -e ~/hold ]; do echo held; sleep 1; done
date +%N | tee -a tracked.txt shared.txt > generated.txt; rm -f obsolete.txt`;
const SET_UP = ["early.txt", "generated.txt", "obsolete.txt", "shared.txt", "tracked.txt"];
const repo = { url: "acme/site", install: INSTALL };
await host.create("acme/site", {
  ".gitattributes": "*.png filter=lfs -text\n",
  "tracked.txt": "tracked\n",
  "shared.txt": "shared\n",
  "obsolete.txt": "obsolete\n",
  "a.txt": "old\n",
});

const changed = async (sandbox, path) => (await sandbox.gitStatus({ path })).files.map((file) => file.path);
const installed = (sandbox) =>
  expect.poll(async () => (await sandbox.get()).checkouts.at(-1).install.status).toBe("installed");
let sandbox;

test("what the install wrote is in no diff or commit: after a sleep, in a fork and from a warm start", async () => {
  const first = await paddock.create({ repo });
  await installed(first);
  expect((await first.gitStatus()).setUp.sort()).toEqual(SET_UP);
  await first.sleep();
  await first.sh("test -s generated.txt");
  expect(await first.gitCommit({ message: "Nothing" })).toMatchObject({ created: false });

  const fork = await paddock.create({ from: (await first.createCheckpoint()).id });
  sandbox = await paddock.create({ repo });
  expect((await sandbox.get()).checkouts).toMatchObject([{ warmStart: true, install: { skipped: true } }]);
  for (const each of [fork, sandbox]) expect(await (await each.diff()).text()).toBe("");
  await Promise.all([first.delete(), fork.delete()]);
});

test("in a worktree, a file of the install's is work once the agent changes it, and not if it only commits it", async () => {
  const session = await newSession(sandbox, { agent: "claude", worktree: true });
  const turn = await session.submit(script({ run: "echo mine >> generated.txt; git add -A; git commit -qm all" }));
  expect(await session.ended(turn)).toMatchObject({ status: "done" });
  const path = (await sandbox.get()).checkouts.at(-1).path;
  expect(await changed(sandbox, path)).toEqual(["generated.txt"]);
  await sandbox.gitCommit({ path, message: "Work" });
  expect(await sandbox.sh(`git -C ${path} diff --name-only main HEAD`)).toBe("generated.txt");
});

test.for(AGENTS)("what %s left running writes work, even during a later install", async (agent) => {
  const session = await newSession(sandbox, { agent });
  const install = (command) => sandbox.installDependencies({ command, force: true, wait: true });
  await session.finish(script({ run: "true" }));
  // An agent that merely waits for its next turn writes nothing.
  const afterInstall = async () => {
    await sandbox.sh(`rm -f ${agent}-install.txt`);
    await install(`touch ${agent}-install.txt`);
    return changed(sandbox);
  };
  await expect.poll(afterInstall).toEqual([]);
  const job = `until [ -e ~/${agent} ]; do sleep 0.1; done; touch ${agent}-job.txt`;
  await session.finish(script({ run: `setsid -f sh -c '${job}' > /dev/null 2>&1` }));
  await install(`touch ~/${agent}; until [ -e ${agent}-job.txt ]; do sleep 0.1; done`);
  expect(await changed(sandbox)).toEqual([`${agent}-job.txt`]);
  await sandbox.sh(`rm ${agent}-*`);
});

test("in an uploaded folder, work from before and during an install stays in the diff, through a sleep too", async () => {
  const folder = await paddock.create();
  await folder.sh("echo old | tee a.txt b.txt tracked.txt shared.txt obsolete.txt; touch ~/hold");
  await folder.registerCheckout({ install: false });
  await folder.sh("echo before > a.txt");
  const { process } = await folder.installDependencies({ command: INSTALL });
  await expect.poll(async () => (await folder.readProcessLogs({ id: process })).items).not.toEqual([]);
  await folder.sh("echo during | tee shared.txt > command.txt; rm b.txt");
  await folder.writeFile({ path: "written.txt", body: "during" });
  const work = ["a.txt", "b.txt", "command.txt", "shared.txt", "written.txt"];
  expect(await changed(folder)).toEqual(work);

  await folder.sleep();
  await folder.sh("true");
  await expect.poll(async () => (await folder.get()).checkouts[0].install.status).toBe("running");
  await folder.sh("echo during > tracked.txt");
  await folder.gitStatus();
  await folder.asRoot("rm /home/agent/hold");
  await installed(folder);
  expect(await changed(folder)).toEqual([...work, "tracked.txt"].sort());
  await folder.delete();
});

test("a filter hides nothing, what cannot be read is named, and a dead git's lock stops no commit", async () => {
  await sandbox.sh(`echo 'a.txt filter=old' > .git/info/attributes; git config filter.old.clean 'echo old'
    echo new > a.txt; mkdir locked; touch locked/x secret .git/index.lock; chmod 000 locked secret`);
  expect(await sandbox.gitStatus()).toMatchObject({ files: [{ path: "a.txt" }], unreadable: ["locked", "secret"] });
  expect(await (await sandbox.diff()).text()).toMatch(/^# .*"locked"\n# .*"secret"\ndiff .*\n\+new\n$/s);
  await expect(sandbox.gitCommit({ message: "Work" })).rejects.toMatchObject({ code: "conflict" });

  await sandbox.sh("chmod 700 locked; rm -r locked secret");
  await sandbox.gitCommit({ message: "Work" });
  const { branch } = await sandbox.gitPush();
  expect(await host.git("acme/site", "diff", "--name-only", "main", branch)).toBe("a.txt");
  expect(await host.git("acme/site", "show", `${branch}:a.txt`)).toBe("new");
});

// Takes every way into the programs that make a diff, and notes each that was open. It has seen them once `seen` is there.
const MEDDLER = `while :; do
  for pid in $(pgrep -f 'main[.]cjs (status|diff|planCommit)$'); do
    [ "$(stat -c %u /proc/$pid)" = $UID ] && touch ~/seen
    for part in mem fd/1; do (: >> /proc/$pid/$part) && echo $part; done
  done
  ls -d /tmp/paddock-scratch-* /var/lib/paddock-diffs/*
done 2> /dev/null >> ~/reached`;

test("a running process cannot reach what makes a diff, nor have it run a program", async () => {
  await sandbox.sh(`echo newer > a.txt; git config core.repositoryFormatVersion 1; git config extensions.partialClone origin
    git config remote.lazy.promisor true; git config remote.lazy.url .
    git config remote.lazy.uploadPack 'echo fetch >> /home/agent/reached; false'`);
  const { id } = await sandbox.startProcess({ command: MEDDLER });
  await expect(sandbox.diff({ base: "1".repeat(40) })).rejects.toMatchObject({ code: "ref_not_found" });
  const diffUntilSeen = async () => {
    expect(await (await sandbox.diff()).text()).toContain("+newer");
    return sandbox.sh("ls ~");
  };
  await expect.poll(diffUntilSeen).toContain("seen");
  await sandbox.killProcess({ id });
  expect(await sandbox.sh("sort -u ~/reached")).toBe("");
  await sandbox.sh("git config --unset extensions.partialClone; git config --remove-section remote.lazy");
});

test("neither a raw LFS file nor an unfinished merge is pushed", async () => {
  await sandbox.sh("echo raw > logo.png; git add logo.png; git commit -qm logo");
  await expect(sandbox.gitPush()).rejects.toMatchObject({ message: expect.stringContaining("logo.png in Git LFS") });

  await sandbox.sh(`rm .git/info/attributes; git reset -q --hard origin/main; git checkout -qb side
    echo side > a.txt; git commit -qam side; git checkout -q -; echo main > a.txt; git commit -qam main; ! git merge side`);
  const refusal = { code: "conflict", message: expect.stringMatching(/merge is unfinished.*a\.txt/) };
  await expect(sandbox.gitCommit({ message: "Work" })).rejects.toMatchObject(refusal);
  await expect(sandbox.openPullRequest({ title: "Work" })).rejects.toMatchObject(refusal);
  await sandbox.sh("git reset -q");
  await expect(sandbox.gitCommit({ message: "Work" })).rejects.toThrow("conflict markers: a.txt");
});
