import type { Grant } from "../policy/decide.ts";
import { readText } from "../protocol/bounded-body.ts";
import { PaddockError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits/index.ts";
import { outbound } from "./forward.ts";

/** A branch or a tag, in a packet line. Other refs, such as those of pull requests, may be strangers'. */
const ADVERTISED = /^(?:0000)?[\da-f]{4}([\da-f]{40}|[\da-f]{64}) (refs\/(?:heads|tags)\/[^\0]+)/;

/** Asks the host that a push is going to for its branches and tags, as git does. A failed reply is returned. */
export async function readRemoteRefs(
  push: Grant,
  deliver: (request: Request, grant: Grant) => Promise<Response>,
): Promise<Map<string, string> | Response> {
  const target = push.target.replace(/git-receive-pack$/, "info/refs?service=git-receive-pack");
  // Some hosts speak git's protocol only to a client that calls itself git.
  const request = new Request(target, { headers: { "user-agent": "git/paddock" } });
  const grant = { ...push, target };
  const response = await deliver(outbound(request, grant, null), grant);
  if (!response.ok) return response;
  const text = await readText(response, limits.remoteRefsBytes).catch((error: unknown) => {
    if (!(error instanceof PaddockError)) throw error;
    throw new PaddockError("too_large", `The repository's list of refs is over ${limits.remoteRefsBytes} bytes.`);
  });
  if (!text.startsWith("# service=git-receive-pack", 4)) {
    throw new PaddockError("upstream_failed", "The git host did not list its refs in git's protocol.");
  }
  const refs = new Map<string, string>();
  for (const line of text.split("\n")) {
    const [, id, ref] = ADVERTISED.exec(line) ?? [];
    if (id && ref) refs.set(ref, id);
  }
  return refs;
}
