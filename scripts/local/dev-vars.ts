import { randomBytes } from "node:crypto";
import { appendFile, readFile } from "node:fs/promises";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { deploymentRoot } from "./paths.ts";
import { exclusively } from "./shell.ts";

const file = join(deploymentRoot, ".dev.vars");

export function newSecret(): string {
  return randomBytes(32).toString("base64url");
}

/** The variables in `.dev.vars`. Each of `required` that it lacks is made up and kept there. */
export function readDevVars(required: string[] = []): Promise<Record<string, string>> {
  return exclusively("dev-vars", async () => {
    await appendFile(file, "", { mode: 0o600 });
    const text = new TextDecoder().decode(await readFile(file));
    const variables = parseEnv(text) as Record<string, string>;
    for (const name of required.filter((each) => !variables[each])) {
      variables[name] = newSecret();
      await appendFile(file, `\n${name}=${variables[name]}\n`);
    }
    return variables;
  });
}
