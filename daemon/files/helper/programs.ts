import { isUtf8 } from "node:buffer";
import { type ChildProcessByStdio, type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { PaddockError } from "../../../src/protocol/errors.ts";
import { pathError } from "./errors.ts";

const COMPLAINT_CHARS = 2000;

interface Running extends Disposable {
  readonly stdout: Readable;
  /** `code` is null if it was killed. */
  readonly ended: Promise<{ code: number | null; complaint: string }>;
}

/** Starts one of the image's tools. It is killed when it goes out of scope, or when `signal` says. */
export async function start(argv: string[], options: Pick<SpawnOptions, "cwd" | "signal"> = {}): Promise<Running> {
  const [program = "", ...args] = argv;
  const child: ChildProcessByStdio<null, Readable, Readable> = spawn(program, args, {
    cwd: options.cwd,
    stdio: ["ignore", "pipe", "pipe"],
  });
  await once(child, "spawn");
  const kill = (): void => void child.kill("SIGKILL");
  if (options.signal?.aborted) kill();
  options.signal?.addEventListener("abort", kill);
  let complaint = "";
  child.stderr.setEncoding("utf8").on("data", (more: string) => {
    complaint = (complaint + more).slice(0, COMPLAINT_CHARS);
  });
  return {
    stdout: child.stdout,
    ended: once(child, "close").then(([code]) => ({ code, complaint: complaint.trim() })),
    [Symbol.dispose]() {
      kill();
      child.stdout.destroy();
    },
  };
}

/** Runs a tool on `path` to its end, and returns the little that it prints. */
export async function run(argv: (string | Buffer)[], path: string): Promise<string> {
  // Node passes arguments only as UTF-8, and bash can pass any bytes.
  const words = argv.map((word) => `$'${Buffer.from(word).toString("hex").replaceAll(/../g, "\\x$&")}'`);
  const isText = argv.every((word) => isUtf8(Buffer.from(word)));
  using tool = await start(isText ? argv.map(String) : ["bash", "-c", `exec ${words.join(" ")}`]);
  const [output, { code, complaint }] = await Promise.all([text(tool.stdout), tool.ended]);
  if (code === 0) return output;
  if (complaint.includes("Permission denied")) throw pathError("EACCES", `${path}, or something in it`);
  if (complaint.includes("No space left")) throw pathError("ENOSPC", path);
  throw new PaddockError("conflict", `${path} was left partly done: ${complaint || `${argv[0]} was killed`}`);
}
