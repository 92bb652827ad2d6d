import { json } from "node:stream/consumers";
import type { DiskReply, DiskRequests, DiskVerb } from "../../src/protocol/daemon/disk.ts";
import { SAVED_FOLDERS, SAVES_FOLDER } from "../../src/protocol/daemon/saved-folders.ts";
import { allProcesses } from "./processes.ts";
import type { Surroundings } from "./surroundings.ts";

// `disk check`, or `disk save` or `disk restore` with a request as JSON on its input, where no other process can read the
// gateway's secret. It prints its reply as JSON, or a reason and exits with 1.

// The folder that it was started in may be one that a restore empties.
process.chdir("/");

const place = { roots: SAVED_FOLDERS, stateFolder: SAVES_FOLDER };

async function withBucket<Verb extends DiskVerb>(
  verb: (surroundings: Surroundings, request: DiskRequests[Verb]) => Promise<DiskReply<Verb>>,
): Promise<DiskReply<Verb>> {
  const { secret, request } = (await json(process.stdin)) as { secret: string; request: DiskRequests[Verb] };
  const bucket = (await import("./bucket.ts")).gatewayBucket(secret);
  const processes: Surroundings["processes"] = () =>
    allProcesses().filter(({ pid, uid }) => uid === process.getuid?.() && pid !== process.pid);
  return verb({ ...place, bucket, processes }, request);
}

/** Each loads only what it needs, as a wake waits for `check`. */
const verbs: { [Verb in DiskVerb]: () => Promise<DiskReply<Verb>> } = {
  check: async () => (await import("./check.ts")).check(place),
  save: async () => withBucket<"save">((await import("./save.ts")).save),
  restore: async () => withBucket<"restore">((await import("./restore.ts")).restore),
};

verbs[process.argv[2] as DiskVerb]().then(
  (reply) => console.log(JSON.stringify(reply)),
  (error: Error) => {
    console.error(error.message);
    // Uploads and downloads may still be under way.
    process.exit(1);
  },
);
