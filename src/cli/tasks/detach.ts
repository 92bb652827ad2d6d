import type { Task } from "../../client/index.ts";
import type { Cli } from "../cli.ts";
import { quoted } from "../output/format.ts";
import { screen } from "../output/screen.ts";
import { err } from "../output/style.ts";
import { nameOf } from "../subject.ts";

/** Leaves a task to itself. Its id goes to stdout, for a script to keep. */
export async function detach(cli: Cli, task: Task): Promise<void> {
  screen.say(err.dim(`The task goes on without you: paddock tasks show|attach|cancel ${quoted(nameOf(task))}`));
  await cli.result(task, task.id);
}
