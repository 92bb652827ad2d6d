import { chmodSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { projectRoot } from "../../../scripts/local/paths.ts";
import { builtCli, folderWith, oldestNode, start } from "../../e2e/cli/support.ts";

const { installed } = await builtCli();
const bin = folderWith({ paddock: `#!/bin/sh\nexec '${oldestNode}' -- '${join(installed, "cli.cjs")}' "$@"\n` });
chmodSync(join(bin, "paddock"), 0o755);

/** What npm and the container engine need of this machine's settings. */
export const machineEnv = Object.fromEntries(
  Object.entries(process.env).filter(([name]) =>
    /^(HOME|XDG_CACHE_HOME|DOCKER_HOST|NODE_EXTRA_CA_CERTS|\w+_proxy|npm_config_(registry|cache|cafile|\w+config))$/i.test(
      name,
    ),
  ),
);

export function blocksOf(page, language) {
  const fence = new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, "gms");
  return Array.from(readFileSync(join(projectRoot, page), "utf8").matchAll(fence), ([, code]) => code);
}

/** Types a page's shell blocks one after another, as its reader would. The test fails if any is left at its end. */
export function readerOf(page, { cwd = projectRoot, env = {} } = {}) {
  const blocks = blocksOf(page, "sh");
  onTestFinished(() => expect(blocks).toEqual([]));

  /** `edit` puts in what the page tells its reader to put in. */
  function begin({ edit = (block) => block, ...options } = {}) {
    const PATH = [bin, process.env.PATH].join(delimiter);
    return start(["bash", "-ec", edit(blocks.shift())], { cwd, ...options, env: { PATH, ...env, ...options.env } });
  }

  return {
    begin,
    /** Runs the next block, which must succeed, and returns all that it printed. */
    async next(options) {
      const { code, stdout, stderr } = await begin(options).ended;
      expect(code, stderr + stdout).toBe(0);
      return stderr + stdout;
    },
    /** Runs the next block, which is a server, until the returned function presses Ctrl-C or the test ends. */
    async serve(ready) {
      const server = begin({ edit: (block) => `exec setsid ${block}`, env: { ...machineEnv, PORT: "0" } });
      async function stop() {
        if (server.child.exitCode === null && !server.child.signalCode) process.kill(-server.child.pid, "SIGINT");
        await server.ended;
      }
      onTestFinished(stop, 120_000);
      await printedBy(server, ready);
      return stop;
    },
    /** Returns the next block without running it. */
    take: () => blocks.shift(),
  };
}

/** Resolves to the match once a running block has printed `pattern`. */
export async function printedBy({ child }, pattern) {
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  await expect.poll(() => output, { timeout: 400_000 }).toMatch(pattern);
  return pattern.exec(output);
}
