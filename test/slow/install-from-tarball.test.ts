import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { projectRoot } from "../../scripts/local/paths.ts";
import { createClient } from "../../src/client/index.ts";
import { folderWith, oldestNode, sh, write } from "../e2e/cli/support.ts";
import { env, install, npm, paddock, source, succeed } from "../e2e/package/support.ts";
import { startTestPlatform } from "../e2e/support/test-platform.ts";

const USES_CLIENT = `
import { createClient, PaddockError, sandboxName } from "paddock-sandbox";
const paddock = createClient({ url: process.env.PADDOCK_URL, token: process.env.PADDOCK_TOKEN });
const error = await paddock.sandbox(sandboxName("nobody")).get().catch((thrown) => thrown);
console.log((await paddock.whoAmI()).owner, error instanceof PaddockError && error.code);`;

const USES_TYPES = `
import { createClient, type PaddockRpc, sandboxExec } from "paddock-sandbox";
import { type CodeRule, Egress as PaddockEgress } from "paddock-sandbox/worker";
export { Automations, default, Deletion, DirectoryBackupGateway, Paddock, Registry, Sandbox, SaveGateway, Task, Trail, Usage, Webhooks } from "paddock-sandbox/worker";

export class Egress extends PaddockEgress {
  override readonly rules: CodeRule[] = [{ name: "a", hosts: ["a.test"], handle: ({ sandbox }) => new Response(sandbox.owner) }];
}

export async function use(binding: PaddockRpc): Promise<number | null> {
  const sandbox = createClient({ url: "", token: "" }).sandbox("a");
  // @ts-expect-error
  await sandbox.exec({ comand: "ls" });
  await sandboxExec({ binding, sandboxName: () => "a" })("ls");
  return (await sandbox.exec({ command: "ls" })).exitCode;
}`;

test("from npm pack, the command does the main job, and the client, the types and the Worker are usable", async () => {
  symlinkSync(join(projectRoot, "node_modules"), join(source, "node_modules"));
  const tarball = (await npm(source, "pack", "--silent")).trim();
  const project = await install(join(source, tarball));

  const compilerOptions = { strict: true, module: "nodenext", lib: ["esnext"], skipLibCheck: true, noEmit: true };
  const types = [join(projectRoot, "node_modules/@cloudflare/workers-types")];
  write(project, {
    "client.js": USES_CLIENT,
    "worker.ts": USES_TYPES,
    "tsconfig.json": JSON.stringify({ compilerOptions: { ...compilerOptions, types }, files: ["worker.ts"] }),
  });
  expect(await succeed([oldestNode, "client.js"], { cwd: project, env })).toBe(`${paddock.owner} not_found\n`);
  await succeed([process.execPath, join(projectRoot, "node_modules/typescript/bin/tsc")], { cwd: project });

  sh(project, `diff -r node_modules/paddock-sandbox/image '${projectRoot}/image'`);
  const embedded = await startTestPlatform(folderWith(), (config) => {
    config.main = join(project, "worker.ts");
    config.assets.directory = join(project, "node_modules/paddock-sandbox/dist/console");
  });
  onTestFinished(() => embedded.stop({ discard: true }));
  const client = createClient({ ...embedded.address, owner: "acme" });
  const { id } = await client.createSandbox({ egress: { rules: ["a"] } });
  expect(await client.sandbox(id).exec({ command: "curl -sS https://a.test" })).toMatchObject({ stdout: "acme" });
  expect((await fetch(`${embedded.address.url}/assets/console.js`)).status).toBe(200);
}, 600_000);
