import { existsSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { run } from "./shell.ts";

let registry: Promise<string> | undefined;

/** The registry that this machine's npm uses, without any password in its URL. */
export function npmRegistry(): Promise<string> {
  registry ??= run(["npm", "config", "get", "registry"]).then((configured) => {
    const { origin, pathname } = new URL(configured);
    return `${origin}${pathname}`;
  });
  return registry;
}

/** The registry that npm uses where nobody has configured one. */
export async function defaultNpmRegistry(): Promise<string> {
  const variables = Object.keys(process.env).filter((name) => name.toLowerCase() === "npm_config_registry");
  // With `--global` npm reads no project's settings, and it ignores an empty variable and a file that is not there.
  const noSettings = ["--global", ...["user", "global"].map((kind) => `--${kind}config=${join(devNull, kind)}`)];
  return run(
    ["npm", "config", "get", "registry", ...noSettings],
    Object.fromEntries(variables.map((name) => [name, ""])),
  );
}

/** The file of CAs that this machine's npm trusts, if it has been given one. */
export async function npmCaBundle(): Promise<string | undefined> {
  const candidates = [await run(["npm", "config", "get", "cafile"]), process.env.NODE_EXTRA_CA_CERTS];
  return candidates.find((path) => path && existsSync(path));
}
