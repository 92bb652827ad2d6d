import { relative } from "node:path";
import { PaddockError } from "../../protocol/errors.ts";
import type { Cli } from "../cli.ts";
import { apply, CommitRefused, type Published, pushFromFolder } from "../delivery/deliver.ts";
import type { DeliveryOptions, Target } from "../delivery/options.ts";
import { quoted } from "../output/format.ts";
import { screen } from "../output/screen.ts";
import type { Attempt } from "./report.ts";

interface Result {
  readonly best: Attempt | undefined;
  readonly json: object;
  /** The push of a repository that the service cloned. */
  pushByService(): Promise<Published | undefined>;
}

interface Delivered {
  applied?: boolean;
  pushed?: Published | undefined;
}

/** Applies and pushes the best attempt, if that was asked for, and prints the result. A failure is printed with the work. */
export async function deliverAndPrint(
  cli: Cli,
  result: Result,
  target: Target,
  options: DeliveryOptions,
): Promise<void> {
  const { best, json } = result;
  const { folder, pushFrom } = target;
  const delivered: Delivered = options.apply || options.push ? { applied: false } : {};
  if (!best && (options.apply || options.push)) screen.warn(`Nothing was ${options.apply ? "applied" : "pushed"}.`);
  try {
    // The push comes first, so that the user's pre-push hook does not run the agent's code on their computer.
    if (best && options.push) {
      const pushing = pushFrom === undefined ? result.pushByService() : pushFromFolder(best.changes, pushFrom, options);
      delivered.pushed = await pushing.catch(withRetry("push", best, pushFrom, options));
      if (!delivered.pushed) screen.warn("Nothing was pushed: there are no changes.");
    }
    if (best && options.apply && folder !== undefined) {
      delivered.applied = await apply(best.changes, folder, {}).catch(withRetry("apply", best, folder, {}));
    }
  } catch (error) {
    return cli.fail(error, { ...json, ...delivered });
  }
  await cli.result({ ...json, ...delivered });
}

/** Adds to an error the command that tries again, with the same options. */
function withRetry(
  verb: string,
  best: Attempt,
  folder: string | undefined,
  options: DeliveryOptions,
): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof PaddockError)) throw error;
    const isRefusedByHook = error instanceof CommitRefused;
    const message = isRefusedByHook ? "<another message>" : options.message;
    const words = [
      verb,
      best.name,
      folder && relative(".", folder),
      ...(options.branch ? ["--branch", options.branch] : []),
      ...(message ? ["--message", message] : []),
      options.pr && "--pr",
      options.draft && "--draft",
      ...(options.reviewer ?? []).flatMap((login) => ["--reviewer", login]),
      ...(options.prLabel ?? []).flatMap((label) => ["--pr-label", label]),
      options.allowCiChanges && "--allow-ci-changes",
      options.includeUnpushed && "--include-unpushed",
      options.skipHooks && "--skip-hooks",
    ];
    const command = `paddock ${words.flatMap((word) => (word ? quoted(word) : [])).join(" ")}`;
    const otherWay = isRefusedByHook ? ", or with --skip-hooks" : "";
    throw new PaddockError(error.code, `${error.message}\nTry again with: ${command}${otherWay}`, { cause: error });
  };
}
