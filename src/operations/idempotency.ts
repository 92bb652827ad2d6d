import { logError } from "../objects/log.ts";
import { whileRenewing } from "../objects/renewal.ts";
import { seal, unseal } from "../objects/sealing.ts";
import { PaddockError } from "../protocol/errors.ts";
import { sha256Hex } from "../protocol/ids.ts";
import { CLAIM_MS, RESULT_LOST, resultPurpose } from "../registry/idempotency.ts";
import type { Context } from "./operation.ts";
import { poll } from "./poll.ts";

const STORE_ATTEMPTS = 4;
const STORE_PAUSE_MS = 200;

/**
 * Runs `work` once for a key. A repeat waits for the first call and gets its result. The key is free again only
 * if the work itself fails. Results are sealed, since one may hold a token or a link.
 */
export async function once(
  context: Context,
  givenKey: string,
  request: unknown,
  work: () => Promise<unknown>,
): Promise<unknown> {
  const { env, principal, registry } = context;
  // Each token has keys of its own, so that none can replay a result that it may not see.
  const key = await sha256Hex(JSON.stringify([principal.admin, principal.token?.id, givenKey]));
  const requestHash = await sha256Hex(JSON.stringify(request));
  const purpose = resultPurpose(principal.owner, key);

  const claim = await poll(
    () => registry.idempotency.claim(key, requestHash, principal.sandbox),
    ({ state }) => state === "done" || state === "granted",
  );
  if (claim.state === "done") {
    if (claim.result !== RESULT_LOST) return JSON.parse(await unseal(env, purpose, claim.result));
    const message = "The call with this Idempotency-Key succeeded, but its reply was not kept. List what it made.";
    throw new PaddockError("conflict", message);
  }

  const renew = (): Promise<void> => registry.idempotency.renew(key);
  const result = await whileRenewing(CLAIM_MS, renew, work).catch(async (error: unknown) => {
    await registry.idempotency.abandon(key);
    throw error;
  });
  await markDone(context, key, () => seal(env, purpose, JSON.stringify(result)));
  return result;
}

/** The work has been done, so no failure here may fail the call: its caller would repeat it. */
async function markDone({ registry }: Context, key: string, sealResult: () => Promise<string>): Promise<void> {
  for (let attempt = 1; attempt <= STORE_ATTEMPTS; attempt++) {
    try {
      return await registry.idempotency.complete(key, attempt < STORE_ATTEMPTS ? await sealResult() : RESULT_LOST);
    } catch (error) {
      logError("keeping the result of an idempotent call failed", error, { attempt });
      await scheduler.wait(STORE_PAUSE_MS);
    }
  }
}
