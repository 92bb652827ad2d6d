import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { WIRE_FORMATS } from "../../../src/protocol/providers.ts";
import { nodeProgram } from "../../launch/node-program.ts";
import type { Adapter, Setup } from "../adapter.ts";
import { instructionsFor } from "../instructions.ts";
import type { AcpAgent } from "./agent.ts";
import type { AcpCli, LaunchContext } from "./cli.ts";
import { journalFormat } from "./history/journal.ts";
import type { ModelRelay } from "./model-relay.ts";

/** Where Bash would look in place of `BASH_ENV` when its input is a socket, as it is under Node's `exec`. */
const SHELL_START = ".bashrc";

/** The adapter for any CLI that speaks the Agent Client Protocol. */
export function acpAdapter(cli: AcpCli): Adapter {
  return {
    fixedAtStart: ["model"],
    conversationFormat: journalFormat,
    async start(setup) {
      const { endpoint, model } = setup.header;
      if (!endpoint || !model) throw new Error("The run header names no model.");
      // Loaded only now, so that the protocol's library slows no other agent's first turn.
      const { ModelRelay } = await import("./model-relay.ts");
      const relay = new ModelRelay(endpoint, { passesRefusals: !cli.forgetsFailedTurns });
      try {
        return await startWith(relay, cli, setup, { ...endpoint, model });
      } catch (error) {
        relay.close();
        throw error;
      }
    },
  };
}

async function startWith(
  relay: ModelRelay,
  cli: AcpCli,
  setup: Setup,
  { provider, format, model }: Pick<LaunchContext, "provider" | "format" | "model">,
): Promise<AcpAgent> {
  const { header, home, resume } = setup;
  const [relayPort, port, instructions] = await Promise.all([
    relay.listen(),
    freePort(),
    instructionsFor(setup, cli.instructionFile),
  ]);
  const origin = `http://127.0.0.1:${relayPort}`;
  const baseUrl = origin + WIRE_FORMATS[format].basePath;
  const launch = cli.launch({
    header,
    home,
    resume: resume?.id,
    provider,
    format,
    model,
    origin,
    baseUrl,
    port,
    instructions,
  });
  const history = (verb: string): Promise<void> =>
    setup.run([...nodeProgram("agents/acp/history"), verb, home, JSON.stringify(launch.history)]);
  await (resume ? history("restore") : setup.run(["mkdir", "-p", join(home, launch.history.folder)]));

  const own = { HOME: home, BASH_ENV: join(home, SHELL_START), ...launch.env };
  const files = Object.entries({ ...launch.files, [SHELL_START]: shellStart(own, setup.env) });
  await Promise.all(
    files.map(([file, content]) => setup.write(file, typeof content === "string" ? content : JSON.stringify(content))),
  );
  const process = setup.spawn(launch.argv, { ...setup.env, ...own }, [relayPort, port]);
  process.ended.catch(() => relay.close());
  const { AcpAgent } = await import("./agent.ts");
  const agent = new AcpAgent({
    cli,
    process,
    relay,
    model,
    preamble: launch.preamble,
    keepConversation: setup.keepConversation,
    recordHistory: () => history("record"),
  });
  await agent.open(setup);
  return agent;
}

/**
 * Bash runs this before each command, which so has the same variables as any other in the sandbox. It undoes those that
 * set up the CLI, and what a CLI does by itself: Gemini CLI hides git's settings, and variables that look like secrets.
 */
function shellStart(own: Setup["env"], sandbox: Setup["env"]): string {
  const exports = Object.entries(sandbox).map(
    ([name, value]) => `export ${name}='${value.replaceAll("'", "'\\''")}'\n`,
  );
  return `{\nunset \${!GIT_CONFIG_@} ${Object.keys(own).join(" ")}\n${exports.join("")}} 2> /dev/null\n`;
}

async function freePort(): Promise<number> {
  await using server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  return (server.address() as AddressInfo).port;
}
