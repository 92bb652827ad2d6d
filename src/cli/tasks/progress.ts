import type { CheckResult, Task, TaskEvent, Turn } from "../../client/index.ts";
import { agentTitle } from "../../protocol/agents.ts";
import { limits } from "../../protocol/limits/index.ts";
import { screen } from "../output/screen.ts";
import { err } from "../output/style.ts";
import { Transcript, tagOf } from "../output/transcript.ts";
import { reportInstall } from "../run/install.ts";
import { type CheckRun, verdictOf } from "../run/report.ts";

/** Shows a task's events as they come, and keeps the turns that they tell of. */
export class Progress {
  readonly #task: Task;
  readonly #isTagged: boolean;
  readonly #transcript = new Transcript(err);
  readonly #turns = new Map<string, { readonly try: number; readonly turn: Turn }>();

  constructor(task: Task, { isTagged }: { isTagged: boolean }) {
    this.#task = task;
    this.#isTagged = isTagged;
  }

  turnsOf(index: number): Turn[] {
    return [...this.#turns.values()].flatMap((each) => (each.try === index ? each.turn : []));
  }

  /** Starts a line about one try. */
  tag(index: number): string {
    return this.#isTagged ? `${tagOf(index, err)} ` : "";
  }

  take(event: TaskEvent): void {
    this.#keepTurn(event);
    const note = this.#noteOn(event);
    if (event.type === "task.installed") reportInstall(event.install);
    else if (note) screen.write(this.#transcript.aside(err.dim(note)));
    else if (event.type === "message" && event.role === "user") return;
    else screen.write(this.#isTagged ? this.#transcript.taggedTextOf(event) : this.#transcript.textOf(event));
  }

  #noteOn(event: TaskEvent): string | undefined {
    if (event.type === "task.baseline")
      return `Before the change, the check ${verdictOf(checkRunOf(this.#task, event.check))}.`;
    if (event.type !== "try.checked" || event.check.passed) return undefined;
    return `${this.tag(event.try)}The check ${verdictOf(checkRunOf(this.#task, event.check))}.`;
  }

  #keepTurn(event: TaskEvent): void {
    if (event.type !== "turn.queued" && event.type !== "turn.started" && event.type !== "turn.ended") return;
    const { type: _, cursor: _cursor, at, try: index, turn: id, ...fields } = event;
    const known = this.#turns.get(id)?.turn ?? { id, status: "queued", mode: this.#task.mode, createdAt: at };
    const times = {
      "turn.queued": {},
      "turn.started": { status: "running", startedAt: at },
      "turn.ended": { endedAt: at },
    } as const;
    this.#turns.set(id, { try: index, turn: { ...known, ...times[event.type], ...fields } });
  }
}

/** A task's check in the form of a command's result. It has both of its outputs in one. */
export function checkRunOf({ check }: Task, { exitCode, output, durationMs }: CheckResult): CheckRun {
  const isLate = check !== undefined && durationMs >= check.timeoutMs;
  return {
    command: check?.command ?? "",
    outcome: exitCode !== null ? "exited" : isLate ? "timed_out" : "signalled",
    exitCode,
    stdout: output,
    stderr: "",
    truncated: output.length >= limits.checkTailBytes,
  };
}

/** What the task is doing, for the line with the spinner. Undefined once it does nothing. */
export function titleOf({ status, tries, mode, check }: Task): string | undefined {
  const agents = new Set(tries.map(({ agent }) => agentTitle(agent)));
  const doing = mode === "plan" ? "planning" : "working";
  const titles: Partial<Record<Task["status"], string>> = {
    queued: "Waiting to start",
    preparing: "Preparing the sandbox",
    working: agents.size === 1 ? `${[...agents]} is ${doing}` : `The agents are ${doing}`,
    checking: `Checking with: ${check?.command}`,
    delivering: "Pushing",
  };
  return titles[status];
}
