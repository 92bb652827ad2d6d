import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { PYTHON_PROGRAMS_PATH, prefixOf, TOOLS_PATH } from "../../src/protocol/environment/tools.ts";
import { WORKSPACE } from "../../src/protocol/fields.ts";
import { isWithin } from "../../src/protocol/paths.ts";

const SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const JAVA_HOME = `${prefixOf("java")}/lib/jvm`;

/** Where programs are found, and where each package manager installs them without root. */
export function toolVariables(home: string, cwd: string | undefined): Record<string, string> {
  const venv = cwd && isWithin(cwd, WORKSPACE) && !cwd.includes(":") ? venvFor(cwd) : undefined;
  const own = [...(venv ? [venv] : []), `${home}/.local`, `${home}/.gem`].map((folder) => `${folder}/bin`);
  return {
    PATH: [...own, TOOLS_PATH, SYSTEM_PATH, PYTHON_PROGRAMS_PATH].join(":"),
    NPM_CONFIG_PREFIX: `${home}/.local`,
    CARGO_INSTALL_ROOT: `${home}/.local`,
    GOBIN: `${home}/.local/bin`,
    GEM_HOME: `${home}/.gem`,
    ...(venv && isVenv(venv) && { VIRTUAL_ENV: venv }),
    ...(cwd && existsSync(JAVA_HOME) && { JAVA_HOME }),
  };
}

/** The nearest `.venv`, or else the place of the checkout's own, so that one is active as soon as it has been made. */
function venvFor(folder: string): string {
  const venv = join(folder, ".venv");
  const isTop = folder === WORKSPACE || existsSync(join(folder, ".git"));
  return isTop || isVenv(venv) ? venv : venvFor(dirname(folder));
}

function isVenv(folder: string): boolean {
  return existsSync(join(folder, "pyvenv.cfg"));
}
