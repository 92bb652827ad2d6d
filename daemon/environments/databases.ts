import { readFileSync } from "node:fs";
import type { Environment } from "../environment.ts";
import { unlessGone } from "../launch/descendants.ts";
import { bashScript, runScript } from "./script.ts";

// What PostgreSQL and Redis need beyond a port, so that one line starts each of them.

const PROBE_MS = 10_000;

/** Each listens while it still loads its data, and refuses clients meanwhile. Each script succeeds for as long as its server is loading. */
const IS_LOADING = new Map([
  ["postgres", 'pg_isready --host=localhost --port="$1" && exit 1 || [ $? = 1 ]'],
  ["redis-server", '[[ $(redis-cli -p "$1" ping) == *LOADING* ]]'],
]);

/** A fork has the lock files of a PostgreSQL that ran elsewhere, and another process here may have its pid. */
const REMOVE_STALE_LOCKS = `
  pgrep --exact postgres || find ~ /workspace /tmp -maxdepth 4 \\( -name node_modules -o -name .git \\) -prune \
    -o \\( -name postmaster.pid -o -name '.s.PGSQL.*.lock' \\) -exec rm {} +`;

export async function isLoadingData(environment: Environment, pids: number[], port: number): Promise<boolean> {
  const programs = pids.map((pid) => unlessGone(() => readFileSync(`/proc/${pid}/comm`, "utf8").trim()));
  const [, probe] = [...IS_LOADING].find(([program]) => programs.includes(program)) ?? [];
  if (!probe) return false;
  const { failure } = await runScript(environment, { argv: bashScript(probe, String(port)), timeoutMs: PROBE_MS });
  return failure === undefined;
}

/** A failure is not reported here: if a lock that remains matters, PostgreSQL's own error names it. */
export async function removeStaleLocks(environment: Environment): Promise<void> {
  await runScript(environment, { argv: bashScript(REMOVE_STALE_LOCKS), timeoutMs: PROBE_MS });
}
