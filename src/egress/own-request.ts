import { despiteResets } from "../objects/calls.ts";
import { forApi } from "../policy/credentials.ts";
import type { Grant } from "../policy/decide.ts";
import { type ErrorBody, PaddockError } from "../protocol/errors.ts";
import { AuditTrail, type Sender } from "./audit-trail.ts";
import { outbound } from "./forward.ts";

/**
 * Sends a request of the Worker's own to a git host's API, under the sandbox's rule and in its audit
 * log. An error is returned: thrown over RPC, the platform would log it as a crash.
 */
export async function sendOwnRequest(
  request: Request,
  sender: Sender,
  deliver: (request: Request, grant: Grant) => Promise<Response>,
): Promise<Response | ErrorBody> {
  const trail = new AuditTrail(sender, request);
  const verdict = await despiteResets(() => sender.policy.admitOwn(request.url));
  trail.note({ by: "paddock", decision: verdict.decision, rule: verdict.rule });
  try {
    if (verdict.decision === "denied") throw new PaddockError(verdict.code, verdict.reason);
    const grant = { ...verdict, credentials: verdict.credentials?.map(forApi) };
    const response = await deliver(outbound(request, grant, request.body), grant);
    trail.noteReply(response);
    return response;
  } catch (cause) {
    const error =
      PaddockError.from(cause) ?? new PaddockError("upstream_failed", `Paddock got no reply from ${trail.entry.host}.`);
    trail.note({ reason: error.message });
    return error.toBody();
  } finally {
    await trail.report();
  }
}
