import type { SandboxClient } from "../../client/client.ts";
import { StepFailure } from "../services.ts";
import type { TaskSpec } from "../spec.ts";

/** Runs nothing of the check. A line that starts with anything but a plain word is left to the baseline. */
const PROBE = String.raw`
  bash -n -c "$0" || exit 1
  read -r program first second _ <<< "$0"
  [[ $program =~ ^[[:alnum:]_./-]+$ ]] || exit 0
  type -t -- "$program" > /dev/null || [ -e "$program" ] || { echo "There is no program $program. An environment can add it." >&2; exit 1; }
  [ "$program" = npm ] && [ -f package.json ] && [[ ! $0 =~ \ -(w|-workspace|-prefix|-if-present) ]] || exit 0
  case $first in test) script=test ;; run) script=$second ;; *) exit 0 ;; esac
  [[ $script =~ ^[[:alnum:]_][[:alnum:]_:.-]*$ ]] || exit 0
  [ "$(jq --arg name "$script" '.scripts[$name] == null' package.json)" != true ] ||
    { echo "package.json has no script $script." >&2; exit 1; }`;

/** Finds a check that could never run before any token is spent on it. */
export async function requireCheckProgram(
  { check, sandbox: { cwd } }: TaskSpec,
  sandbox: SandboxClient,
): Promise<void> {
  if (!check) return;
  const { exitCode, stderr } = await sandbox.exec({
    argv: ["bash", "-c", PROBE, check.command],
    cwd,
    maxOutputBytes: 2000,
  });
  if (exitCode !== 0) throw new StepFailure("check_not_found", `The check cannot run. ${stderr.trim()}`);
}
