import type { Command } from "commander";
import { PaddockError } from "../../client/index.ts";
import type { Cli } from "../cli.ts";
import { confirm } from "../input/ask.ts";
import { misuse } from "../input/misuse.ts";
import { asDuration, asList } from "../input/values.ts";
import { forgetLocalState } from "../local-state.ts";
import { quoted } from "../output/format.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { table } from "../output/table.ts";
import { type Removal, SELECTED_COLUMNS, type Selection, select } from "../remove-selection.ts";
import { findSubject, nameOf, type Subject } from "../subject.ts";

interface Options extends Selection {
  readonly yes?: boolean;
  readonly dryRun?: boolean;
}

export function addRemove(program: Command, cli: Cli): void {
  program
    .command("rm")
    .description("delete tasks or sandboxes, with their files. What was pushed stays")
    .argument("[name...]", "tasks or sandboxes, by name or id")
    .option("--label <key=value>", "instead of names, all that have this label", asList)
    .option("--older-than <time>", "instead of names, all that were created longer ago, such as 14d", asDuration)
    .option("--mine", "of those, only yours")
    .option("--dry-run", "only show what would go")
    .option("-y, --yes", "do not ask first")
    .action(async (names: string[], { yes, dryRun, ...selection }: Options) => {
      const { paddock } = cli;
      const isSelection = selection.label !== undefined || selection.olderThan !== undefined;
      if (isSelection === names.length > 0 || (selection.mine && !isSelection)) {
        throw misuse("Give either names, or --label or --older-than, to which you may add --mine.");
      }
      const removals = await (isSelection ? selected(cli, selection, program.name() === "tasks") : named(cli, names));
      const what = isSelection ? `these ${removals.length}` : removals.map(({ name }) => oneLine(name)).join(", ");
      if (dryRun) {
        if (removals.length > 0) screen.say(`Without --dry-run, ${what} would go.`);
        return cli.result({ deleted: [], wouldDelete: removals.map(({ id }) => id) });
      }
      if (!yes && removals.length > 0) await confirm(`Delete ${what}, files and all?`);
      for (const { id, name, isTask } of removals) {
        await (isTask ? paddock.deleteTask({ id }) : paddock.sandbox(id).delete()).catch(unlessGone);
        await forgetLocalState(id);
        screen.say(`Deleted ${oneLine(name)}.`);
      }
      await cli.result({ deleted: removals.map(({ id }) => id) });
    });
}

async function selected(cli: Cli, selection: Selection, onlyTasks: boolean): Promise<Removal[]> {
  const found = (await select(cli.paddock, selection)).filter(({ isTask }) => isTask || !onlyTasks);
  const list = table(found, SELECTED_COLUMNS, "Nothing is like that.");
  if (list) await (cli.json ? screen.say(list) : cli.result(found, list));
  return found;
}

/** A mistyped name is found before anything is deleted. */
async function named({ paddock }: Cli, names: readonly string[]): Promise<Removal[]> {
  const subjects = await Promise.all(names.map((name) => findSubject(paddock, name)));
  return [...new Map(subjects.flatMap((each) => removalOf(each, subjects)).map((each) => [each.id, each])).values()];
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
