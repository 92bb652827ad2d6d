import { setTimeout as delay } from "node:timers/promises";

export const NETWORKS = ["slow", "lossy"];

const LATENCY_MS = 300;
const READS_PER_LOSS = 5;

/**
 * Puts a network between a browser profile and the API. A `slow` one adds 300 ms to each call. A `lossy` one lets the
 * server carry out each new action and drops its reply, and also drops every fifth new read.
 */
export async function degrade(context, network) {
  const seen = new Set();
  let reads = 0;
  await context.route("**/v1/**", async (route) => {
    const request = route.request();
    if (network === "slow") return delay(LATENCY_MS).then(() => route.fallback());
    const method = request.method();
    const call = JSON.stringify([method, request.url(), request.postData(), request.headers()["idempotency-key"]]);
    // No call is lost twice, so an action's few retries always suffice.
    if (seen.has(call) || (method === "GET" && ++reads % READS_PER_LOSS)) return route.fallback();
    seen.add(call);
    await (method === "GET" ? route.abort("connectionreset") : dropReply(route));
  });
}

/** For `page.route`: the server gets the call, and the page never hears back. */
export async function dropReply(route) {
  await route.fetch({ timeout: 0 });
  await route.abort("connectionreset");
}
