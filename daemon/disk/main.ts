import type { DiskReply, DiskRequests, DiskVerb } from "../../src/protocol/daemon/disk.ts";
import { applyPatch } from "./apply.ts";
import { inspect } from "./inspect.ts";
import { packChanges, packSeparate } from "./pack.ts";
import { survey } from "./survey.ts";

// disk <verb> <request as JSON>. It prints its reply as JSON, or a reason and exits with 1.

type Verbs = {
  [Verb in DiskVerb]: (request: DiskRequests[Verb] & { roots: string[] }) => DiskReply<Verb> | Promise<DiskReply<Verb>>;
};

const verbs: Verbs = { survey, inspect, packSeparate, packChanges, apply: applyPatch };

async function main([verb, request]: string[]): Promise<void> {
  console.log(JSON.stringify(await verbs[verb as DiskVerb](JSON.parse(String(request)))));
}

main(process.argv.slice(2)).catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
