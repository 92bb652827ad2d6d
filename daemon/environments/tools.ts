import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import type { StepResult, ToolsInstall } from "../../src/protocol/daemon/environment.ts";
import { condaSpec, prefixOf, TOOLS_FOLDER } from "../../src/protocol/environment/tools.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import { plainVersion } from "../../src/toolchains/versions.ts";
import type { Environment } from "../environment.ts";
import { bashScript, runScript } from "./script.ts";

/** Takes a prefix, and then more arguments for micromamba. The sandbox's own conda settings are not read. */
const MICROMAMBA = `
  prefix=$1; shift
  mkdir -p "$prefix/conda-meta"
  /usr/local/bin/micromamba install --no-rc --no-env --yes --root-prefix ${TOOLS_FOLDER}/cache --prefix "$prefix" \
    --override-channels --channel conda-forge --ssl-verify "$SSL_CERT_FILE" --repodata-ttl 600 "$@"`;

/** The mark is a file whose name says what the prefix holds. The cache is deleted, as every snapshot would carry it. */
const INSTALL = `
  mark=$1; shift
  ${MICROMAMBA}
  rm -rf "$prefix"/.paddock-* ${TOOLS_FOLDER}/cache
  [ ! -x "$prefix/bin/node" ] || PATH=$prefix/bin:$PATH sh /opt/paddock/link-node-headers.sh
  touch "$mark"`;

/** Installs conda-forge's packages, as the agent. */
export async function installTools(environment: Environment, { tools, exact }: ToolsInstall): Promise<StepResult> {
  let result: StepResult = null;
  for (const [prefix, wanted] of Map.groupBy(Object.entries(tools), ([name]) => prefixOf(name))) {
    const asked = wanted.map(([name, version]) => condaSpec(name, exact[name] ?? version));
    const mark = `${prefix}/.paddock-${hash("sha256", asked.sort().join("\n"))}`;
    if (existsSync(mark)) continue;

    const specs = [];
    for (const [name, version] of wanted) {
      const pinned = exact[name] && condaSpec(name, exact[name]);
      specs.push(
        pinned && (await isOffered(environment, prefix, pinned))
          ? pinned
          : condaSpec(name, inCondaNotation(name, version)),
      );
    }
    const { failure, output } = await runScript(environment, { argv: bashScript(INSTALL, mark, prefix, ...specs) });
    const earlier: string = result?.output ?? "";
    result = { failure, output: `${earlier}${output}`.slice(-limits.environmentLogBytes) };
    if (failure) break;
  }
  return result;
}

/** People also write a version as their version manager or npm has it. */
function inCondaNotation(tool: string, version: string): string {
  const isForeign = /^(lts\b|stable$|\^|~(?!=))/i.test(version);
  return (isForeign && plainVersion(tool.toLowerCase().replace(/^nodejs$/, "node"), version)) || version;
}

async function isOffered(environment: Environment, prefix: string, spec: string): Promise<boolean> {
  const { failure } = await runScript(environment, { argv: bashScript(MICROMAMBA, prefix, "--dry-run", spec) });
  return failure === undefined;
}
