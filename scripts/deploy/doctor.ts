import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { createClient } from "../../src/client/client.ts";
import { messageOf } from "../../src/protocol/errors.ts";
import { projectRoot } from "../local/paths.ts";
import { SetupError, step } from "../local/shell.ts";
import type { Deployment } from "./deploy.ts";

/** About three minutes, for a new workers.dev name to come up. */
const RETRIES = 50;

export async function runDoctor({ url, token, tokenSource }: Deployment, probe: string | undefined): Promise<void> {
  const args = ["doctor", "--url", url, ...(probe ? ["--probe", probe] : [])];
  const again = `To check again, run npx paddock ${args.join(" ")} with PADDOCK_TOKEN set to ${tokenSource}.`;
  await step(`Waiting for ${url}`, () => createClient({ url, token, retries: RETRIES }).whoAmI()).catch((cause) => {
    throw new SetupError(`The Worker is deployed, but could not be checked. ${messageOf(cause)}\n${again}`, { cause });
  });
  const { status } = spawnSync(process.execPath, [join(projectRoot, "bin/paddock.js"), ...args], {
    env: { ...process.env, PADDOCK_TOKEN: token },
    stdio: "inherit",
  });
  if (status === 0) return;
  throw new SetupError(
    `The Worker is deployed, but a check failed. A new image can take some minutes to become ready.\n${again}`,
  );
}
