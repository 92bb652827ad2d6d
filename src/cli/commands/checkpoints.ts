import type { Command } from "commander";
import { type Checkpoint, itemsOf, type SandboxDetails } from "../../client/index.ts";
import { limits } from "../../protocol/limits/index.ts";
import { size } from "../../protocol/quantities.ts";
import { NAME_LABEL, TASK_LABEL } from "../../protocol/tasks/task.ts";
import type { Cli } from "../cli.ts";
import { collect } from "../collect.ts";
import { confirm } from "../input/ask.ts";
import type { Creation } from "../input/settings.ts";
import { relativeTime } from "../output/format.ts";
import { warnOfLostWork } from "../output/lost-work.ts";
import { oneLine } from "../output/plain.ts";
import { screen } from "../output/screen.ts";
import { type Columns, table } from "../output/table.ts";

const COLUMNS: Columns<Checkpoint> = {
  ID: ({ id }) => id,
  NAME: ({ name }) => name,
  CREATED: ({ createdAt }) => relativeTime(createdAt),
  SIZE: ({ sizeBytes }) => size(sizeBytes),
  SANDBOX: ({ sandbox }) => sandbox,
};

export function addCheckpoints(program: Command, cli: Cli): void {
  const list = (sandbox: string | undefined): Promise<Checkpoint[]> =>
    collect(
      itemsOf(sandbox === undefined ? cli.paddock.listAllCheckpoints : cli.paddock.sandbox(sandbox).listCheckpoints),
    );

  /** The newest of that name. Any other text is taken as an id, which may be from another sandbox. */
  const idOf = async (sandbox: string, checkpoint: string): Promise<string> =>
    (await list(sandbox)).find(({ name }) => name === checkpoint)?.id ?? checkpoint;

  function forkNow(sandbox: string, creation: Creation): Promise<SandboxDetails> {
    return screen.during("Forking", async () => {
      const checkpoint = await cli.paddock.sandbox(sandbox).createCheckpoint();
      warnOfLostWork(checkpoint);
      const from = checkpoint.id;
      return cli.paddock.createSandbox({ ...creation, from }).finally(() => cli.paddock.deleteCheckpoint({ id: from }));
    });
  }

  async function forkAt(sandbox: string, checkpoint: string, creation: Creation): Promise<SandboxDetails> {
    const { id: from, egress } = await cli.paddock.getCheckpoint({ id: await idOf(sandbox, checkpoint) });
    if (egress?.allow?.length) {
      screen.warn(`The fork will reach the hosts that were allowed at that checkpoint: ${egress.allow.join(", ")}`);
    }
    return screen.during("Forking", () => cli.paddock.createSandbox({ ...creation, from }));
  }

  program
    .command("checkpoint")
    .description("keep a sandbox as it is now, and print the checkpoint's id")
    .argument("<sandbox>")
    .argument("[name]", "a name for the checkpoint")
    .action(async (sandbox: string, name: string | undefined) => {
      const made = await screen.during(`Saving ${sandbox}`, () =>
        cli.paddock.sandbox(sandbox).createCheckpoint({ name }),
      );
      warnOfLostWork(made);
      await cli.result(made, made.id);
    });

  program
    .command("checkpoints")
    .description("list checkpoints, or delete one")
    .argument("[sandbox]", "only those taken from this one")
    .option("--delete <id>", "delete this checkpoint. Its forks are not affected")
    .action(async (sandbox: string | undefined, { delete: id }: { delete?: string }) => {
      if (id !== undefined) {
        await cli.paddock.deleteCheckpoint({ id });
        screen.say(`Deleted ${id}.`);
        return cli.result({ deleted: [id] });
      }
      const items = await list(sandbox);
      await cli.result({ items }, table(items, COLUMNS, "No checkpoints. `paddock checkpoint <sandbox>` makes one."));
    });

  program
    .command("fork")
    .description("copy a sandbox, conversations included, and print the copy's name")
    .argument("<sandbox>")
    .argument("[name]", "a name for the copy")
    .option("--at <checkpoint>", "as it was at this checkpoint, instead of now")
    .action(async (sandbox: string, name: string | undefined, { at }: { at?: string }) => {
      const creation = { name, ...apartFromTask(await cli.paddock.sandbox(sandbox).get()) };
      const fork = await (at === undefined ? forkNow(sandbox, creation) : forkAt(sandbox, at, creation));
      await cli.result(fork, oneLine(fork.name));
    });

  program
    .command("rollback")
    .description("put a sandbox back to a checkpoint")
    .argument("<sandbox>")
    .argument("<checkpoint>", "its name or id")
    .option("-y, --yes", "do not ask first")
    .action(async (sandbox: string, named: string, { yes }: { yes?: boolean }) => {
      const checkpoint = await idOf(sandbox, named);
      if (!yes) await confirm(`Discard all that ${sandbox} has done since ${named}?`);
      const done = await screen.during("Rolling back", () => cli.paddock.sandbox(sandbox).rollBack({ checkpoint }));
      screen.say(`${sandbox} is as it was ${relativeTime(done.to)}.`);
      await cli.result(done);
    });
}

/** A task's sandbox has only what it has spent for a budget, which would leave its fork next to nothing. */
function apartFromTask({ labels }: SandboxDetails): Creation {
  const { [TASK_LABEL]: task, [NAME_LABEL]: _, ...others } = labels;
  return task === undefined ? {} : { labels: others, budget: { tokens: limits.defaultBudgetTokens } };
}
