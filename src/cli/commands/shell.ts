import type { Command } from "commander";
import WebSocket from "ws";
import { PaddockError, type SocketAddress, type TerminalNotice } from "../../client/index.ts";
import type { CommandEnding } from "../../protocol/api/commands.ts";
import { messageOf } from "../../protocol/errors.ts";
import { limits } from "../../protocol/limits/index.ts";
import { isAnswer } from "../../protocol/terminal-sequences.ts";
import type { Cli } from "../cli.ts";
import { misuse } from "../input/misuse.ts";
import { type EnvOptions, envOf, withEnvOptions } from "../input/settings.ts";
import { interruption } from "../interrupts.ts";
import { LocalTerminal } from "../local-terminal.ts";
import { quoted } from "../output/format.ts";
import { screen } from "../output/screen.ts";
import { statusOf } from "../process-output.ts";

export function addShell(program: Command, cli: Cli): void {
  const shell = program
    .command("shell")
    .description("open a terminal in a sandbox")
    .usage("[options] <sandbox> [-- <argv...>]")
    .argument("<sandbox>")
    .argument("[argv...]", "a program to run instead of bash")
    .option("--cwd <folder>", "where to start")
    .option("--attach <id>", "go back to a terminal whose connection broke");
  withEnvOptions(shell).action(
    async (name: string, argv: string[], options: EnvOptions & { cwd?: string; attach?: string }) => {
      if (!process.stdin.isTTY || !process.stdout.isTTY)
        throw misuse("A shell needs a terminal. In a script, use `paddock exec`.");
      const sandbox = cli.paddock.sandbox(name);
      const terminal = new LocalTerminal();
      const request = {
        ...(argv.length > 0 && { argv }),
        cwd: options.cwd,
        env: await envOf(options),
        ...terminal.size,
      };
      const id =
        options.attach ?? (await screen.during("Opening a terminal", () => sandbox.createTerminal(request))).id;
      const ending = await attach(
        terminal,
        sandbox.terminalAddress({ id }),
        interruption(() => {}),
      ).catch((cause: unknown) => {
        const way = `If the terminal is still there: paddock shell ${quoted(name)} --attach ${id}`;
        throw new PaddockError("interrupted", `${messageOf(cause)}\n${way}`, { cause });
      });
      // One that ended by itself may have left a server behind, which is the user's to keep.
      if (ending) process.exitCode = statusOf(ending);
      else await sandbox.deleteTerminal({ id });
    },
  );
}

/** Resolves with how the terminal's program ended, or with nothing if `signal` came first. */
async function attach(
  terminal: LocalTerminal,
  { url, headers }: SocketAddress,
  signal: AbortSignal,
): Promise<CommandEnding | undefined> {
  const socket = new WebSocket(url, { headers });
  const resize = (): void => socket.send(JSON.stringify({ type: "resize", ...terminal.size, follow: true }));
  let scrollback: Buffer[] | undefined = [];
  let fits = true;
  let pings: NodeJS.Timeout | undefined;
  socket.on("open", () => {
    pings = setInterval(() => socket.ping(), limits.terminalKeepAliveMs);
    resize();
    process.stdout.on("resize", resize);
    process.stdin.setRawMode(true).on("data", (keys) => {
      // Of several windows, the one in use has its way.
      if (!fits && !isAnswer(String(keys))) resize();
      socket.send(keys);
    });
  });
  try {
    return await new Promise((resolve, reject) => {
      function onNotice(notice: TerminalNotice): void {
        if (notice.type === "resized") fits = notice.cols === terminal.size.cols && notice.rows === terminal.size.rows;
        if (notice.type === "ended") resolve(notice);
        if (notice.type === "error") reject(new Error(notice.error.message));
        if (notice.type !== "ready") return;
        terminal.replay(Buffer.concat(scrollback ?? []));
        scrollback = undefined;
      }
      signal.addEventListener("abort", () => resolve(undefined));
      socket.on("error", reject).on("close", () => reject(new Error("The connection broke.")));
      socket.on("message", (data: Buffer, isBinary) => {
        if (!isBinary) onNotice(JSON.parse(data.toString()));
        else if (scrollback) scrollback.push(data);
        else terminal.show(data);
      });
    });
  } finally {
    clearInterval(pings);
    socket.terminate();
    terminal.restore();
    if (!signal.aborted) process.stdin.setRawMode(false);
  }
}
