import { relative } from "node:path";
import type { Pushed } from "../../protocol/api/git.ts";
import { PaddockError } from "../../protocol/errors.ts";
import type { Cli } from "../cli.ts";
import { apply, pushFromFolder, pushFromSandbox } from "../delivery/deliver.ts";
import type { DeliveryOptions, Target } from "../delivery/options.ts";
import { quoted } from "../output/format.ts";
import { screen } from "../output/screen.ts";
import type { Attempt } from "./attempt.ts";
import type { Outcome } from "./task.ts";

interface Delivered {
  applied?: boolean;
  pushed?: Pushed | undefined;
}

/** Applies and pushes the best attempt, if that was asked for, and prints the result. A failure is printed with the work. */
export async function finish(cli: Cli, outcome: Outcome, target: Target, options: DeliveryOptions): Promise<Delivered> {
  const { best, json } = outcome;
  const { folder, pushFrom } = target;
  const delivered: Delivered = options.apply || options.push ? { applied: false } : {};
  if (!best && (options.apply || options.push)) screen.warn(`Nothing was ${options.apply ? "applied" : "pushed"}.`);
  try {
    // The push comes first, so that the user's pre-push hook does not run the agent's code on their computer.
    if (best && options.push) {
      delivered.pushed = await push(best, pushFrom, options).catch(withRetry("push", best, pushFrom, options));
    }
    if (best && options.apply && folder !== undefined) {
      delivered.applied = await apply(best, folder, {}).catch(withRetry("apply", best, folder, {}));
    }
  } catch (error) {
    await cli.fail(error, { ...json, ...delivered });
    return delivered;
  }
  await cli.result({ ...json, ...delivered });
  return delivered;
}

async function push(best: Attempt, folder: string | undefined, options: DeliveryOptions): Promise<Pushed | undefined> {
  if (best.commit instanceof PaddockError) throw best.commit;
  let pushed: Pushed | undefined;
  if (folder !== undefined) pushed = await pushFromFolder(best, folder, options);
  else if (best.commit !== undefined) pushed = await pushFromSandbox(best, best.commit, options);
  if (!pushed) screen.warn("Nothing was pushed: there are no changes.");
  return pushed;
}

/** Adds to an error the command that tries again, with the same options. */
function withRetry(
  verb: string,
  best: Attempt,
  folder: string | undefined,
  options: DeliveryOptions,
): (error: unknown) => never {
  const isRefusedByHook = best.commit instanceof PaddockError && best.commit.code === "git_failed";
  const message = isRefusedByHook ? "<another message>" : options.message;
  const words = [
    verb,
    best.name,
    folder && relative(".", folder),
    ...(options.branch ? ["--branch", options.branch] : []),
    ...(message ? ["--message", message] : []),
    options.allowCiChanges && "--allow-ci-changes",
    options.includeUnpushed && "--include-unpushed",
    options.skipHooks && "--skip-hooks",
  ];
  const command = `paddock ${words.flatMap((word) => (word ? quoted(word) : [])).join(" ")}`;
  const otherWay = isRefusedByHook ? ", or with --skip-hooks" : "";
  return (error) => {
    if (!(error instanceof PaddockError)) throw error;
    throw new PaddockError(error.code, `${error.message}\nTry again with: ${command}${otherWay}`, { cause: error });
  };
}
