import { PassThrough } from "node:stream";
import { buffer } from "node:stream/consumers";
import type { Command } from "commander";
import { PaddockError, type SandboxClient } from "../../client/index.ts";
import { messageOf } from "../../protocol/errors.ts";
import { exitCodeOfSignal } from "../../protocol/exit-code.ts";
import { limits } from "../../protocol/limits/index.ts";
import type { Cli } from "../cli.ts";
import { misuse } from "../input/misuse.ts";
import { type EnvOptions, envOf, withEnvOptions } from "../input/settings.ts";
import { asDuration } from "../input/values.ts";
import { onInterrupt } from "../interrupts.ts";
import { quoted } from "../output/format.ts";
import { screen } from "../output/screen.ts";
import { relay, resumed, statusOf } from "../process-output.ts";

interface ExecOptions extends EnvOptions {
  readonly command?: string;
  readonly cwd?: string;
  readonly timeout?: number;
  readonly detach?: boolean;
  readonly stdin: boolean;
}

type Program = Pick<Parameters<SandboxClient["exec"]>[0] & object, "command" | "argv" | "cwd" | "env" | "timeoutMs">;

/** As `docker run` and `env` have them, so that a script can tell these from the program's own. */
const PADDOCK_FAILED = 125;
const NOT_FOUND = 127;
const STDIN_CHUNK_BYTES = 1024 * 1024;

const EXAMPLES = `
It exits as the program does: with 124 after a timeout, and 125 if Paddock failed.

Examples:
  paddock exec site -- npm test
  paddock exec site -c "npm run build && ls dist"
  paddock exec site -- wc -l < notes.txt
  paddock exec site --detach -- npm run dev`;

export function addExec(program: Command, cli: Cli): void {
  const exec = program
    .command("exec")
    .description("run a program, with your stdin, stdout and exit code")
    .usage("[options] <sandbox> -- <argv...>")
    .argument("<sandbox>")
    .argument("[argv...]", "the program and its arguments")
    .option("-c, --command <line>", "run this with bash instead")
    .option("--cwd <folder>", "where to run it")
    .option("--timeout <time>", "stop it after this long, such as 90s", asDuration)
    .option("-d, --detach", "leave it running, and print its id")
    .option("-n, --no-stdin", "do not read stdin");
  withEnvOptions(exec)
    .addHelpText("after", EXAMPLES)
    .showHelpAfterError("(put -- before the program, or add --help)")
    .action((name: string, argv: string[], options: ExecOptions) =>
      execute(cli, name, argv, options).catch((error: unknown) => {
        const isMissing = error instanceof PaddockError && error.code === "program_not_found";
        process.exitCode = isMissing ? NOT_FOUND : PADDOCK_FAILED;
        if (isMissing && argv[0]?.includes(" ")) screen.warn(`For a shell's command line, use -c ${quoted(argv[0])}.`);
        throw error;
      }),
    );
}

async function execute(cli: Cli, name: string, argv: string[], options: ExecOptions): Promise<void> {
  const { command, cwd, timeout, detach } = options;
  if ((command === undefined) === (argv.length === 0))
    throw misuse("Give a program after --, or a line for bash with -c.");
  const sandbox = cli.paddock.sandbox(name);
  const program = {
    ...(command === undefined ? { argv } : { command }),
    cwd,
    env: await envOf(options),
    timeoutMs: timeout,
  };
  if (detach) {
    const started = await sandbox.startProcess(program);
    return cli.result(started, started.id);
  }
  // A terminal is not passed on: some programs would wait for it. `paddock shell` is for those that need one.
  const hasStdin = options.stdin && !process.stdin.isTTY;
  program.timeoutMs ??= limits.commandMs;
  if (!cli.json) return stream(sandbox, program, hasStdin);

  const stdin = hasStdin ? (await buffer(process.stdin)).toString("base64") : "";
  const result = await sandbox.exec({ ...program, stdin, stdinEncoding: "base64" });
  process.exitCode = statusOf(result);
  await cli.result(result);
}

async function stream(sandbox: SandboxClient, program: Program, hasStdin: boolean): Promise<void> {
  const starting = sandbox.execStream({ ...program, encoding: "base64", openStdin: hasStdin });
  const failure = new AbortController();
  const fail = (error: unknown): void => failure.abort(error);
  let id: string | undefined;
  let early: NodeJS.Signals | undefined;
  onInterrupt((signal, count) => {
    early = signal;
    if (count > 2 || (count > 1 && id === undefined)) process.exit(exitCodeOfSignal(signal));
    if (id === undefined) return;
    const sending = count === 1 ? sandbox.signalProcess({ id, signal }) : sandbox.killProcess({ id });
    sending.catch((error: unknown) => screen.warn(`It could not be stopped: ${messageOf(error)}`));
  });

  for await (const event of resumed(sandbox, await starting)) {
    if (event.type === "started") {
      const running = { id: event.process.id };
      id = running.id;
      // If its input or output fails, the program is killed, so that it does not act on partial input.
      failure.signal.addEventListener("abort", () => {
        sandbox.killProcess(running).catch((error: unknown) => screen.warn(`It may still run: ${messageOf(error)}`));
      });
      if (early) await sandbox.killProcess(running);
      else if (hasStdin) feed(sandbox, id).catch(fail);
    }
    if (!failure.signal.aborted) await relay(event).catch(fail);
    if (event.type !== "ended") continue;
    failure.signal.throwIfAborted();
    process.exitCode = statusOf(event);
  }
}

async function feed(sandbox: SandboxClient, id: string): Promise<void> {
  // Reads ahead while a write is under way, so that each carries more than a pipe's worth.
  const input = process.stdin.pipe(new PassThrough({ highWaterMark: STDIN_CHUNK_BYTES }));
  process.stdin.on("error", (error) => input.destroy(error));
  try {
    for await (const chunk of input) {
      await sandbox.writeStdin({ id, stdin: chunk.toString("base64"), stdinEncoding: "base64" });
    }
    await sandbox.writeStdin({ id, close: true });
  } catch (error) {
    // The program has ended or closed its input, as `head` does.
    if (!(error instanceof PaddockError && error.code === "conflict")) throw error;
  }
}
