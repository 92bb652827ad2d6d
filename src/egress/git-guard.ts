import { Buffer } from "node:buffer";
import { objectionTo } from "../policy/push-rules.ts";
import type { GitPolicy } from "../protocol/api/egress.ts";
import { PaddockError } from "../protocol/errors.ts";
import { asByteStream, statedLength } from "./counting.ts";
import { type PushHead, readPushHead } from "./push-parser.ts";
import { discard } from "./refusals.ts";

/** Fits the smaller of git's two side bands. */
const BAND_BYTES = 995;

type Inspection = { body: ReadableStream } | { reason: string; refusal: Response };

/** Lets a push through whole, or refuses it whole. */
export async function inspectPush(request: Request, policy: GitPolicy): Promise<Inspection> {
  if (!request.body || request.headers.has("content-encoding")) {
    throw new PaddockError("egress_denied", "Paddock refused this push: it is empty or compressed.");
  }
  const head = await readPushHead(request.body);
  // Some hosts merge a branch when a push option tells them to.
  const objections = head.updates.map((update) =>
    head.capabilities.includes("push-options") ? "push options are not allowed" : objectionTo(update, policy),
  );
  const first = objections.findIndex((objection) => objection !== undefined);
  if (first < 0) return { body: asByteStream(head.body, statedLength(request)) };

  await discard(head.body);
  const reason = `Paddock refused the push to ${head.updates[first]?.ref}: ${objections[first]}.`;
  if (!head.capabilities.some((capability) => capability.startsWith("report-status"))) {
    throw new PaddockError("egress_denied", reason);
  }
  return { reason, refusal: statusReport(head, objections) };
}

/** The reply of a host that rejects refs, which git prints as `! [remote rejected] main -> main (…)`. */
function statusReport({ updates, capabilities }: PushHead, objections: (string | undefined)[]): Response {
  const lines = updates.map(({ ref }, index) => {
    const objection = objections[index] ?? "another ref in this push was refused";
    return `ng ${ref} Paddock: ${objection.slice(0, 200)}\n`;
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
