import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { newOwner } from "../support/paddock.ts";
import { useHosts } from "./support.ts";

const paddock = newOwner();
const { host } = await useHosts(paddock);
const folder = mkdtempSync(join(tmpdir(), "paddock-signers-"));
afterAll(() => rmSync(folder, { recursive: true }));

const committer = { name: "Acme bot", email: "bot@acme.test" };
const git = (...args) => host.git("acme/app", "-c", `gpg.ssh.allowedSignersFile=${folder}/signers`, ...args);
let sandbox;

beforeAll(async () => {
  await host.create("acme/app");
  const { publicKey } = await paddock.createSigningKey({ committer });
  writeFileSync(join(folder, "signers"), `${committer.email} ${publicKey}\n`);
  sandbox = await paddock.create({ repo: { url: "acme/app", install: false, warmStart: false } });
});

test("a caller's commit is signed as it was asked for, and the agent's own is not", async () => {
  await sandbox.sh(`echo own > own.txt; git add .; git commit -qm 'By the agent'; echo work > work.txt
    git config user.name Impostor; echo 'echo Forged > "$1"' > .git/hooks/commit-msg; chmod +x .git/hooks/commit-msg`);
  const { commit } = await sandbox.gitCommit({ message: "Add wörk\n\nWhy" });
  expect(await sandbox.gitPush()).toMatchObject({ commit, uncommitted: false });
  await git("verify-commit", commit);
  expect(await git("log", "-2", "--format=%G? %cn: %s", commit)).toBe(
    "G Acme bot: Add wörk\nN Paddock agent: By the agent",
  );
});
