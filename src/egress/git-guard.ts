import { Buffer } from "node:buffer";
import { isWritable, type PushAttempt } from "../policy/push-rules.ts";
import type { GitPolicy } from "../protocol/api/egress.ts";
import { PaddockError } from "../protocol/errors.ts";
import { asByteStream, statedLength } from "./counting.ts";
import { type PushHead, readPushHead } from "./push-parser.ts";
import { discard } from "./refusals.ts";
import type { RemoteRefs } from "./remote-refs.ts";

/** Fits the smaller of git's two side bands. */
const BAND_BYTES = 995;
const OBJECTION_CHARS = 1000;

type Inspection = { body: ReadableStream } | { reason: string; refusal: Response };

interface Guard {
  readonly policy: GitPolicy;
  readonly remote: RemoteRefs;
  /** For each update, why the sandbox does not let it through. */
  judge(attempt: PushAttempt): Promise<(string | undefined)[]>;
}

/** Lets a push through whole, or refuses it whole. */
export async function inspectPush(request: Request, { policy, remote, judge }: Guard): Promise<Inspection> {
  if (!request.body || request.headers.has("content-encoding")) {
    throw new PaddockError("egress_denied", "Paddock refused this push: it is empty or compressed.");
  }
  const head = await readPushHead(request.body);
  const { updates, capabilities } = head;
  let objections: (string | undefined)[] = [];
  if (capabilities.includes("push-options")) {
    // Some hosts merge a branch when a push option tells them to.
    objections = updates.map(() => "Push options are not allowed.");
  } else if (updates.length > 0) {
    // Ahead of a large push git sends one with no updates, to try its credential.
    const remoteRefs = await remote.list();
    if (remoteRefs instanceof Response) {
      await discard(head.body);
      return { reason: `The git host answered ${remoteRefs.status} when asked for its refs.`, refusal: remoteRefs };
    }
    const defaultBranch = updates.every(({ ref }) => isWritable(ref, policy))
      ? undefined
      : await remote.defaultBranch();
    objections = await judge({ url: request.url, policy, updates, remoteRefs, defaultBranch });
  }
  const first = objections.findIndex(Boolean);
  if (first < 0) return { body: asByteStream(head.body, statedLength(request)) };

  await discard(head.body);
  const reason = `Paddock refused the push to ${updates[first]?.ref}. ${objections[first]}`;
  if (!capabilities.some((capability) => capability.startsWith("report-status"))) {
    throw new PaddockError("egress_denied", reason);
  }
  return { reason, refusal: statusReport(head, objections) };
}

/** The reply of a host that rejects refs, which git prints as `! [remote rejected] main -> main (…)`. */
function statusReport({ updates, capabilities }: PushHead, objections: (string | undefined)[]): Response {
  const lines = updates.map(({ ref }, index) => {
    const objection = objections[index] ?? "Another ref in this push was refused.";
    return `ng ${ref} Paddock: ${objection.replaceAll(/\p{Cc}/gu, " ").slice(0, OBJECTION_CHARS)}\n`;
  });
  let report = packetLines(["unpack ok\n", ...lines].map((line) => Buffer.from(line)));
  if (capabilities.some((capability) => capability.startsWith("side-band"))) {
    const frames = Array.from({ length: Math.ceil(report.length / BAND_BYTES) }, (_, index) =>
      Buffer.concat([Buffer.of(1), report.subarray(index * BAND_BYTES, (index + 1) * BAND_BYTES)]),
    );
    report = packetLines(frames);
  }
  return new Response(report, { headers: { "content-type": "application/x-git-receive-pack-result" } });
}

function packetLines(payloads: Buffer[]): Buffer<ArrayBuffer> {
  const lines = payloads.flatMap((payload) => [
    Buffer.from((payload.length + 4).toString(16).padStart(4, "0")),
    payload,
  ]);
  return Buffer.concat([...lines, Buffer.from("0000")]);
}
