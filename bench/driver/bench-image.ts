import { appendFile, chmod, cp, rm } from "node:fs/promises";
import { join } from "node:path";
import { buildDaemon } from "../../scripts/build-daemon.ts";
import { projectRoot } from "../../scripts/local/paths.ts";

const FOLDER = join(projectRoot, ".wrangler/bench-image");
const PEER_PROGRAM = `node_modules/@sandbox-agent/cli-linux-${process.arch}/bin/sandbox-agent`;

/** Writes the image that all sides run: Paddock's, with the peer's program added. Returns its Dockerfile. */
export async function writeBenchImage(): Promise<string> {
  await buildDaemon();
  await rm(FOLDER, { recursive: true, force: true });
  await cp(join(projectRoot, "image"), FOLDER, { recursive: true });
  await cp(join(projectRoot, PEER_PROGRAM), join(FOLDER, "sandbox-agent"));
  await chmod(join(FOLDER, "sandbox-agent"), 0o755);
  const dockerfile = join(FOLDER, "Dockerfile");
  await appendFile(dockerfile, "COPY sandbox-agent /usr/local/bin/\n");
  return dockerfile;
}

// `bench/wrangler.jsonc` runs it before a deploy.
if (import.meta.main) await writeBenchImage();
