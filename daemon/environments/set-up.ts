import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { USERS } from "../../src/protocol/daemon/control.ts";
import type { SetUp, StepResult } from "../../src/protocol/daemon/environment.ts";
import type { Daemon } from "../feature.ts";
import { bashScript, runScript } from "./script.ts";

/** In the home folder, so that a mark is saved, restored and rolled back together with what the command wrote. */
const MARKS = `${USERS.agent.home}/.local/state/paddock/set-up`;

/** The command runs in a shell of its own, so its `exit` or `exec` does not skip the mark. */
const RUN_AND_MARK = `
  mark=$1; shift
  /bin/rm -rf ${MARKS}
  "$@" 2>&1
  /bin/mkdir -p ${MARKS}
  : > "$mark"`;

function markOf({ command, commit }: SetUp): string {
  return `${MARKS}/${hash("sha256", JSON.stringify([command, commit]))}`;
}

export function isSetUp(setUp: SetUp): boolean {
  return existsSync(markOf(setUp));
}

export async function runSetUp({ environment, activity }: Daemon, setUp: SetUp): Promise<StepResult> {
  if (isSetUp(setUp)) return null;
  const { command, cwd } = setUp;
  const run = runScript(environment, { argv: bashScript(RUN_AND_MARK, markOf(setUp), ...bashScript(command)), cwd });
  activity.writers.addInstall(cwd, run);
  return run;
}
