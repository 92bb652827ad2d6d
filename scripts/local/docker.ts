import { MINUTE_MS } from "../../src/protocol/limits/units.ts";
import { run, SetupError } from "./shell.ts";

const CALL_MS = MINUTE_MS;
/** For the commands that download or write a whole image. */
const IMAGE_MS = 30 * MINUTE_MS;
const IMAGE_COMMANDS = ["build", "pull", "import"];

/** The engine took a call and never answered it. Docker 20.10 can deadlock so. */
export class EngineStuck extends SetupError {}

/** Runs the Docker client, and gives up at a deadline. */
export async function docker(args: readonly string[], env: Record<string, string> = {}): Promise<string> {
  const [command = ""] = args;
  const deadlineMs = IMAGE_COMMANDS.includes(command) ? IMAGE_MS : CALL_MS;
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), deadlineMs);
  try {
    return await run(["docker", ...args], env, deadline.signal);
  } catch (cause) {
    if (!deadline.signal.aborted) throw cause;
    const symptom = `\`docker ${command}\` got no answer in ${deadlineMs / 1000} s`;
    throw new EngineStuck(`The container engine is stuck: ${symptom}. Restart Docker, and try again.`, { cause });
  } finally {
    clearTimeout(timer);
  }
}

/** False if the engine refuses the call. An engine that is stuck has not refused, so that is still thrown. */
export async function engineAgrees(call: Promise<unknown>): Promise<boolean> {
  try {
    await call;
    return true;
  } catch (error) {
    if (error instanceof EngineStuck) throw error;
    return false;
  }
}

/** Asks with `info`, because an engine that has deadlocked still answers `version`. */
export async function engineState(env: Record<string, string> = {}): Promise<"running" | "stuck" | "absent"> {
  try {
    return (await docker(["info", "--format={{.ServerVersion}}"], env)) ? "running" : "absent";
  } catch (error) {
    return error instanceof EngineStuck ? "stuck" : "absent";
  }
}
