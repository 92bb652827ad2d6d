import { join } from "node:path";
import { FROM_NODE_SNAPSHOT } from "../../src/protocol/daemon/control.ts";

/** The command for the bundle of `daemon/<folder>/main.ts`. With no SIGUSR1, the agent cannot open its debugger. */
export function nodeProgram(folder: string): string[] {
  return [process.execPath, FROM_NODE_SNAPSHOT, "--disable-sigusr1", join(import.meta.dirname, folder, "main.cjs")];
}
