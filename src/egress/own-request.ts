import { despiteResets } from "../objects/calls.ts";
import { forApi } from "../policy/credentials.ts";
import type { Permit } from "../policy/decide.ts";
import { type ErrorBody, PaddockError } from "../protocol/errors.ts";
import { outbound } from "./forward.ts";
import { RequestRecord, type Sender } from "./request-record.ts";

/**
 * Sends a request of the Worker's own to a git host's API, under the sandbox's rule and in its audit
 * log. An error is returned: thrown over RPC, the platform would log it as a crash.
 */
export async function sendOwnRequest(
  request: Request,
  sender: Sender,
  deliver: (request: Request, permit: Permit) => Promise<Response>,
): Promise<Response | ErrorBody> {
  const record = new RequestRecord(sender, request);
  const verdict = await despiteResets(() => sender.egress.admitOwn(request.url));
  record.note({ by: "paddock", decision: verdict.decision, rule: verdict.rule });
  try {
    if (verdict.decision === "denied") throw new PaddockError(verdict.code, verdict.reason);
    const permit = { ...verdict, credentials: verdict.credentials?.map(forApi) };
    const response = await deliver(outbound(request, permit, request.body), permit);
    record.noteReply(response);
    return response;
  } catch (cause) {
    const error =
      PaddockError.from(cause) ??
      new PaddockError("upstream_failed", `Paddock got no reply from ${record.entry.host}.`);
    record.note({ reason: error.message });
    return error.toBody();
  } finally {
    await record.report();
  }
}
