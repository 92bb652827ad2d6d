import { logError } from "../objects/log.ts";
import { SUBSCRIPTION_TOKEN } from "../policy/anthropic-keys.ts";
import type { Offer } from "../policy/model-route.ts";
import { holdsCredential, targetOf } from "../policy/rule.ts";
import { limits } from "../protocol/limits/index.ts";
import { PROVIDERS, WIRE_FORMATS } from "../protocol/providers.ts";
import { send } from "./forward.ts";
import { markWrongKey } from "./wrong-key.ts";

/** Asks a provider whether it takes its rule's key, at no cost. One that is down or slow leaves that unknown. */
export async function checkKey(offer: Offer): Promise<"accepted" | "rejected" | "unknown"> {
  const { rule, provider, formats, model } = offer;
  // Such a rule gets its credential only as a request leaves.
  if (rule.login || (rule.credentials.length === 0 && holdsCredential(rule))) return "unknown";
  const signal = AbortSignal.timeout(limits.keyCheckMs);
  try {
    const listing = await statusOf(offer, provider ? PROVIDERS[provider].keyCheckPath : "/models", { signal });
    if (listing !== 401) return listing < 300 ? "accepted" : "unknown";
    // A key may lack the right to list models. An empty call is refused as well, but with a 401 only if the key is wrong.
    const callPath = WIRE_FORMATS[formats[0]].callPath.replace("*", () => encodeURIComponent(model));
    return (await statusOf(offer, callPath, { signal, method: "POST", body: "{}" })) === 401 ? "rejected" : "unknown";
  } catch (error) {
    logError("a key could not be checked", error instanceof Error ? error.name : "unknown", { rule: rule.name });
    return "unknown";
  }
}

async function statusOf({ rule, baseUrl, formats }: Offer, path: string, init: RequestInit): Promise<number> {
  const headers = new Headers({ "content-type": "application/json" });
  if (formats[0] === "anthropic-messages") headers.set("anthropic-version", "2023-06-01");
  if (rule.variables.includes(SUBSCRIPTION_TOKEN.env)) headers.set("anthropic-beta", "oauth-2025-04-20");
  const target = targetOf(rule, new URL(`${baseUrl}${path}`));
  const request = new Request(target, { ...init, headers, redirect: "manual", cache: "no-store" });
  const reply = await markWrongKey(await send(request, rule.credentials));
  await reply.body?.cancel();
  return reply.status;
}
