import { automationsOf } from "../automations/automations.ts";
import type { Post } from "../automations/github/inbox.ts";
import { type AppForm, appForm, redeemCode } from "../github/manifest.ts";
import { hookPath } from "../protocol/api/github.ts";
import { registryOf } from "../registry/registry.ts";
import { record } from "../trail/recorder.ts";
import { connectGitHub, gitHubOf } from "./github.ts";
import type { Caller } from "./operation.ts";

// These take no token. A signature, or the secret `state` of a link, is checked before anything else is touched.

export interface Visit extends Pick<Caller, "env" | "exports"> {
  readonly owner: string;
  readonly origin: string;
}

export function receiveDelivery({ env, owner, origin }: Visit, post: Omit<Post, "origin">): Promise<void> {
  return automationsOf(env, owner).inbox.receive({ ...post, origin });
}

export async function formForNewApp(visit: Visit, state: string): Promise<AppForm> {
  const { env, owner, origin } = visit;
  const { organization, publicUrl = origin } = await automationsOf(env, owner).connection.setUpFor(state);
  const { host } = await gitHubOf({ ...visit, registry: registryOf(env, owner) }, owner);
  const path = hookPath(owner);
  return appForm(host, {
    state,
    organization,
    hookUrl: new URL(path, publicUrl).href,
    returnUrl: `${origin}${path}/made`,
  });
}

/** Returns the address of GitHub's page on which the app is installed. */
export async function connectNewApp(visit: Visit, state: string, code: string): Promise<string> {
  const { env, owner } = visit;
  await automationsOf(env, owner).connection.setUpFor(state);
  const sources = { ...visit, registry: registryOf(env, owner) };
  const app = await redeemCode(await gitHubOf(sources, owner), code);
  await connectGitHub(sources, owner, { appId: app.id, privateKey: app.pem, webhookSecret: app.webhook_secret });
  const summary = `Connect GitHub with the new app ${app.id}`;
  record(env, owner, { actor: {}, via: "http", operation: "putGitHub", summary, outcome: "done" });
  return `${app.html_url}/installations/new`;
}
