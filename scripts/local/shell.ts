import { execFile, spawnSync } from "node:child_process";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { lock } from "proper-lockfile";
import { cacheDir } from "./paths.ts";

/** Something that the person at the terminal must put right. It is shown without a stack. */
export class SetupError extends Error {}

/** Runs a program to its end and returns what it printed. */
export async function run(
  argv: readonly string[],
  env: Record<string, string> = {},
  signal?: AbortSignal,
): Promise<string> {
  const [program = "", ...args] = argv;
  try {
    const options = { env: { ...process.env, ...env }, maxBuffer: 256 * 1024 * 1024, signal };
    return (await promisify(execFile)(program, args, options)).stdout.trim();
  } catch (cause) {
    const { message, stdout = "" } = cause as Error & { stdout?: string };
    throw new SetupError(`${message}\n${stdout.slice(-3000)}`.trim(), { cause });
  }
}

export function succeeds(work: Promise<unknown>): Promise<boolean> {
  return work.then(
    () => true,
    () => false,
  );
}

export function isInstalled(program: string): boolean {
  return spawnSync("sh", ["-c", 'command -v "$0"', program]).status === 0;
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** A pid that was noted down may have gone to another program since, so this also looks for `argument`. */
export function isRunningWith(pid: number, argument: string): boolean {
  // For a process that has ended, `ps` prints nothing.
  const { stdout, error } = spawnSync("ps", ["-ww", "-o", "args=", "-p", String(pid)], { encoding: "utf8" });
  if (error) throw new SetupError(`Paddock needs \`ps\` to find its own processes: ${error.message}`, { cause: error });
  return stdout.includes(argument);
}

/** Announces slow work, and shows every few seconds that it is still going. */
export async function step<T>(title: string, work: () => Promise<T>): Promise<T> {
  const started = Date.now();
  console.log(title);
  const ticker = setInterval(() => console.log(`  … ${Math.round((Date.now() - started) / 1000)} s`), 15_000);
  try {
    return await work();
  } finally {
    clearInterval(ticker);
  }
}

/** Keeps two Paddocks on one machine from setting up the same thing at once. */
export async function exclusively<T>(name: string, work: () => Promise<T>): Promise<T> {
  await mkdir(cacheDir, { recursive: true });
  const release = await lock(join(cacheDir, name), {
    realpath: false,
    retries: { retries: 7200, factor: 1, minTimeout: 250 },
  });
  try {
    return await work();
  } finally {
    await release();
  }
}
