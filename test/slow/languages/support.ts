import { expect } from "vitest";
import { packageMirrors } from "../../e2e/environments/support.ts";
import { taskWorld } from "../../e2e/tasks/support.ts";

/** Toolchains are hundreds of megabytes, and locally each snapshot copies them. */
export const TIMEOUT = 900_000;

/** A team whose `conda` rule leads to a mirror of these lists of specs. Await it at the top of a test file. */
export async function languageWorld(...conda) {
  const [world, mirrors] = await Promise.all([taskWorld(), packageMirrors({ conda })]);
  const team = await world.newTeam();
  await mirrors.useFor(team.paddock);
  const { paddock } = team;
  const egressWith = (rules) => ({ rules: ["anthropic", "github", "conda", ...rules] });

  return {
    paddock,

    /** Expects the project's check to fail as it is committed, and to pass after an agent has run `fix`. */
    async expectTaskToPass({ files, rules, check, fix, changed }) {
      await world.host.commit(team.name, files);
      const prompt = world.script({ run: fix }, { say: "Mended." });
      const started = await team.start({ prompt, egress: egressWith(rules), check: check && { command: check } });
      const task = await started.done();
      expect(task.baseline, JSON.stringify(task)).toMatchObject({ passed: false });
      expect(task.tries[0].checks, JSON.stringify(task)).toMatchObject([{ passed: true }]);
      expect((await started.diff()).match(/^diff --git \S+/gm)).toEqual([`diff --git a/${changed}`]);
      await started.call("deleteTask");
    },

    /** A sandbox in which these files are a checkout, and its install has succeeded. */
    async installed(files, rules) {
      const url = `acme/${crypto.randomUUID()}`;
      await world.host.create(url, files);
      const sandbox = await paddock.create({
        repo: { url, warmStart: false },
        egress: egressWith(rules),
        autosave: false,
      });
      const install = await sandbox.installDependencies({ wait: true });
      expect(install.status, install.untrustedOutput).toBe("installed");
      return sandbox;
    },
  };
}
