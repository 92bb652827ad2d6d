import type { OAuthClient } from "../policy/login.ts";
import { PaddockError } from "../protocol/errors.ts";

// "Sign in with ChatGPT", for open-source programs on a person's own computer: developers.openai.com/siwc.
// It differs from plain OAuth in that the sign-in itself registers the client.

const PLAN_SCOPE = "chatgpt.tokens.use.direct";

export const CHATGPT = {
  issuer: "https://auth.openai.com",
  resource: "https://api.openai.com/v1",
  scope: `openid profile email offline_access resource.invoke ${PLAN_SCOPE}`,
  /** The client id of a program that has none yet. */
  newClient: "dynamic_agent_client",
} as const;

/** `hostId` is a UUID that stays the same from one sign-in to the next. */
export function chatGptParameters({ id }: OAuthClient, hostId: string): Record<string, string> {
  return { ext_agent_host_id: `urn:uuid:${hostId}`, ...(id === CHATGPT.newClient && { agent_name_hint: "Paddock" }) };
}

/** A new client's id comes back with the browser. */
export function issuedClient(client: OAuthClient, answer: URLSearchParams): OAuthClient {
  if (client.id !== CHATGPT.newClient) return client;
  const id = answer.get("client_id");
  if (!id) throw new PaddockError("upstream_failed", "OpenAI's answer names no client. Sign in again.");
  return { ...client, id };
}

/** A person can sign in and yet decline to share their plan. */
export function requirePlan(scope: string | undefined): void {
  if (scope?.split(" ").includes(PLAN_SCOPE)) return;
  const message = "This sign-in may not use your ChatGPT plan. Sign in again and allow that, or use an API key.";
  throw new PaddockError("credential_refused", message);
}
