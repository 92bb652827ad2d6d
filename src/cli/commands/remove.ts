import type { Command } from "commander";
import { PaddockError } from "../../client/index.ts";
import type { Cli } from "../cli.ts";
import { confirm } from "../input/prompt.ts";
import { forget } from "../local-state.ts";
import { quoted } from "../output/format.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { findSubject, nameOf, type Subject } from "../subject.ts";

interface Removal {
  readonly id: string;
  readonly name: string;
  readonly isTask: boolean;
}

export function addRemove(program: Command, cli: Cli): void {
  program
    .command("rm")
    .description("delete tasks or sandboxes, with their files. What was pushed stays")
    .argument("<name...>", "tasks or sandboxes, by name or id")
    .option("-y, --yes", "do not ask first")
    .action(async (names: string[], { yes }: { yes?: boolean }) => {
      const { paddock } = cli;
      // A mistyped name is found before anything is deleted.
      const subjects = await Promise.all(names.map((name) => findSubject(paddock, name)));
      const removals = [
        ...new Map(subjects.flatMap((each) => removalOf(each, subjects)).map((each) => [each.id, each])).values(),
      ];
      if (!yes) await confirm(`Delete ${removals.map(({ name }) => oneLine(name)).join(", ")}, files and all?`);
      for (const { id, name, isTask } of removals) {
        await (isTask ? paddock.deleteTask({ id }) : paddock.sandbox(id).delete().catch(unlessGone));
        await forget(id);
        screen.say(`Deleted ${oneLine(name)}.`);
      }
      await cli.result({ deleted: removals.map(({ id }) => id) });
    });
}

/** One try of several stands only for its sandbox, since its task holds the other tries' work too. */
function removalOf(subject: Subject, all: readonly Subject[]): Removal[] {
  if (!subject.task) return [{ id: subject.record.id, name: subject.record.name, isTask: false }];
  const { task, name } = subject;
  const named = new Set(all.flatMap((each) => (each.task?.id === task.id ? [each.try] : [])));
  if (subject.try === undefined || named.has(undefined) || named.size === task.tries.length) {
    return [{ id: task.id, name: nameOf(task), isTask: true }];
  }
  screen.warn(`The diff of ${oneLine(name)} stays with its task, until: paddock rm ${quoted(nameOf(task))}`);
  const id = task.tries[subject.try]?.sandbox;
  return id === undefined ? [] : [{ id, name, isTask: false }];
}

function unlessGone(error: unknown): void {
  if (!(error instanceof PaddockError) || error.code !== "not_found") throw error;
}
