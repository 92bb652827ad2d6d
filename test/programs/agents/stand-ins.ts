// The image's launcher and CLIs are not on this machine. These stand in for them, through `vi.mock`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, existsSync, mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const homes = mkdtempSync(join(tmpdir(), "paddock-homes-"));
const here = (path) => path.replace("/var/lib/paddock-sessions", homes);

export function launch({ argv: [program, ...args], env }) {
  const child = spawn(program, args.map(here), { env });
  child.stdin.on("error", () => child.stdin.destroy());
  const ended = once(child, "close").then(([exitCode, signal]) => ({
    exitCode,
    signal,
    written: { stdout: 0, stderr: 0 },
  }));
  const { stdin, stdout, stderr, pid } = child;
  const kill = () => Promise.all([child.kill("SIGKILL"), ended]);
  const living = () => (child.exitCode === null && child.signalCode === null ? [pid] : []);
  return { stdin, stdout, stderr, started: Promise.resolve(pid), ended, gone: ended, living, kill, terminate: kill };
}

/** Every agent that has been started. A test may replace their methods. */
export const agents = [];

/** The line that stands for all before it. */
export const SUMMARY = "summary\n";

/** An agent that writes each prompt down, and answers with what it remembers. */
const adapter = {
  fixedAtStart: [],
  conversationFormat: {
    isNeeded: () => true,
    isCompaction: (line) => line === SUMMARY,
    dropCompacted: (lines) => lines.slice(Math.max(0, lines.lastIndexOf(SUMMARY))),
  },
  async start({ home, spawn }) {
    const file = join(here(home), "conversation");
    const agent = {
      file,
      running: true,
      conversation: { id: "c", file: "conversation" },
      async run({ text, images }, turn) {
        turn.message("m", existsSync(file) ? readFileSync(file, "utf8").slice(0, 100) : "");
        appendFileSync(file, `${text}${images.map(({ data }) => data)}\n`);
        return { status: "done" };
      },
      async compact() {
        appendFileSync(file, SUMMARY);
        return { status: "done" };
      },
      interrupt: async () => {},
      tasks: async () => [],
    };
    void spawn(["/bin/cat"], {}).gone.then(() => Object.assign(agent, { running: false }));
    agents.push(agent);
    return agent;
  },
};

export const adapterFor = () => adapter;
