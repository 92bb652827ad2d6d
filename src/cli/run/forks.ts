import type { PaddockClient, SandboxClient, SandboxDetails } from "../../client/index.ts";
import { plural } from "../../protocol/quantities.ts";
import type { Creation } from "../input/settings.ts";
import { warnOfLostWork } from "../output/lost-work.ts";
import { screen } from "../output/screen.ts";

/** Copies a sandbox as it is now, once for each of `creations`. It makes all of them or none. */
export function forkAll(
  paddock: PaddockClient,
  parent: SandboxClient,
  creations: Creation[],
): Promise<SandboxDetails[]> {
  return screen.during(`Making ${plural(creations.length, "fork")}`, async () => {
    const checkpoint = await parent.createCheckpoint();
    warnOfLostWork(checkpoint);
    const from = checkpoint.id;
    const outcomes = await Promise.allSettled(
      creations.map((creation) => paddock.createSandbox({ ...creation, from })),
    );
    const forks = outcomes.flatMap((outcome) => (outcome.status === "fulfilled" ? [outcome.value] : []));
    const failure = outcomes.find((outcome) => outcome.status === "rejected");
    if (failure) await Promise.all(forks.map(({ id }) => paddock.sandbox(id).delete()));
    await paddock.deleteCheckpoint({ id: from });
    if (failure) throw failure.reason;
    return forks;
  });
}
