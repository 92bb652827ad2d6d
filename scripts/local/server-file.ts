import { existsSync } from "node:fs";
import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createClient } from "../../src/client/client.ts";
import { saveAll } from "./save-all.ts";
import { isRunningWith } from "./shell.ts";
import { stopGroup } from "./wrangler.ts";

interface Server {
  readonly url: string;
  readonly token: string;
  readonly pid: number;
}

const fileIn = (stateDir: string): string => join(stateDir, "server.json");

/** Says where the server of a state folder is, until the returned function is called. The CLI reads it. */
export async function announce(stateDir: string, server: Server): Promise<() => Promise<void>> {
  await writeFile(fileIn(stateDir), JSON.stringify(server), { mode: 0o600 });
  return () => rm(fileIn(stateDir));
}

/** If the last Paddock here was killed, its wrangler may still run. This saves its sandboxes and ends it. */
export async function stopOrphan(stateDir: string): Promise<void> {
  if (!existsSync(fileIn(stateDir))) return;
  const server: Server = JSON.parse(await readFile(fileIn(stateDir), "utf8"));
  if (!isRunningWith(server.pid, stateDir)) return;
  console.log("The last Paddock in this state folder did not stop cleanly");
  await saveAll(createClient(server)).catch((error: Error) =>
    console.error(`Its sandboxes could not be saved: ${error.message}`),
  );
  await stopGroup(server.pid);
}
