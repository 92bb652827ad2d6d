import { hash } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { USERS } from "../../src/protocol/daemon/control.ts";
import type { SetUp, StepResult } from "../../src/protocol/daemon/environment.ts";
import type { Daemon } from "../feature.ts";
import { bashScript, runScript } from "./script.ts";

/** A mark records that the set-up command has run. It is in the home folder, so that it is saved, restored and rolled back together with what the command wrote. */
const MARKS = `${USERS.agent.home}/.local/state/paddock/set-up`;

const RUN_AND_MARK = ["/bin/bash", "/opt/paddock/set-up.sh"];

function markOf({ command, commit }: SetUp): string {
  return `${MARKS}/${hash("sha256", JSON.stringify([command, commit]))}`;
}

export function isSetUp(setUp: SetUp): boolean {
  const mark = markOf(setUp);
  return existsSync(`${mark}/`) && readdirSync(mark).every((link) => existsSync(`${mark}/${link}`));
}

export async function runSetUp({ environment, activity }: Daemon, setUp: SetUp): Promise<StepResult> {
  if (isSetUp(setUp)) return null;
  const { command, cwd } = setUp;
  const run = runScript(environment, { argv: [...RUN_AND_MARK, markOf(setUp), ...bashScript(command)], cwd });
  activity.writers.addInstall(cwd, run);
  return run;
}
