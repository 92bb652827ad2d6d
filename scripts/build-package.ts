// npm runs this as `prepare`, on whichever Node installs the package, so it must work on Node 20.
import { readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { environmentJsonSchema } from "../src/protocol/environment/json-schema.ts";
import { buildConsole } from "./build-console.ts";
import { buildDaemon } from "./build-daemon.ts";
import { projectRoot } from "./local/paths.ts";
import { run } from "./local/shell.ts";
import { BUNDLES, bundle } from "./package/bundles.ts";

const dist = join(projectRoot, "dist");

async function writeTypes(): Promise<void> {
  await rm(join(dist, "types"), { recursive: true, force: true });
  const compiler = join(projectRoot, "node_modules/typescript/bin/tsc");
  await run([process.execPath, compiler, "--project", join(projectRoot, "tsconfig.package.json")]);
}

async function writeLicenses(inputs: string[]): Promise<void> {
  const packages = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const texts: string[] = [];
  for (const folder of [...packages].sort().map((path) => join(projectRoot, path))) {
    const { name, version, license } = JSON.parse(await readFile(join(folder, "package.json"), "utf8"));
    const file = (await readdir(folder)).find((each) => /^licen[cs]e/i.test(each));
    texts.push(`${name} ${version} (${license})\n\n${file ? await readFile(join(folder, file), "utf8") : ""}`);
  }
  await writeFile(join(dist, "LICENSES.txt"), texts.join(`\n${"-".repeat(80)}\n`));
}

const bundling = Promise.all(Object.values(BUNDLES).map((options) => bundle(options, dist)));
const [inputs, consoleInputs] = await Promise.all([bundling, buildConsole(), writeTypes(), buildDaemon()]);
await writeLicenses([...inputs.flat(), ...consoleInputs]);
await writeFile(join(dist, "paddock.schema.json"), JSON.stringify(environmentJsonSchema(), null, 2));
