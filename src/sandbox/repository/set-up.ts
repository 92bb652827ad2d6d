import { logError } from "../../objects/log.ts";
import { joinRecords } from "../../protocol/daemon/diff-rules.ts";
import type { DaemonClient } from "../machine/daemon-client.ts";
import type { Checkouts } from "./checkouts.ts";
import { TOOL_BOUNDS } from "./git-tool.ts";

/**
 * Records which files a checkout's install has written, so that they stay out of its diff. Only the running container
 * can tell, by the times of the writes. `sinceBoot` is for a disk from a warm start, whose install ran elsewhere.
 */
export async function noteSetUp(
  daemon: DaemonClient,
  checkouts: Checkouts,
  path: string,
  { sinceBoot = false } = {},
): Promise<void> {
  try {
    const { setUp } = await daemon.call("repository/noteSetUp", { ...checkouts.place(path), sinceBoot }, TOOL_BOUNDS);
    // A save may have asked at the same time, and each reply knows only of its own moment.
    checkouts.changeRules(path, { setUp: joinRecords(setUp, checkouts.at(path)?.rules?.setUp) });
  } catch (error) {
    // The install is good all the same. Its files are then in the diff, where they can be seen.
    logError("noting what an install wrote failed", error);
  }
}
