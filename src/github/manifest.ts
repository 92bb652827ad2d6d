import * as z from "zod";
import { GITHUB_EVENTS } from "../protocol/api/github.ts";
import { APP_PERMISSIONS } from "./app.ts";
import { askGitHub } from "./ask.ts";
import { directApi } from "./direct.ts";
import type { GitHub } from "./github.ts";

// An app is made by a browser, which posts a manifest to GitHub and comes back with a code for its credentials.

export interface AppForm {
  /** Where the form is posted. */
  readonly action: string;
  readonly manifest: string;
}

interface AppRequest {
  readonly state: string;
  readonly organization?: string | undefined;
  readonly hookUrl: string;
  readonly returnUrl: string;
}

const madeApp = z.object({ id: z.int(), pem: z.string(), webhook_secret: z.string(), html_url: z.url() });

export function appForm(host: string, { state, organization, hookUrl, returnUrl }: AppRequest): AppForm {
  const account = organization ? `/organizations/${organization}` : "";
  const manifest = {
    // An app's name must be unique on all of GitHub. The user can change it on GitHub's page.
    name: `Paddock ${state.slice(0, 6)}`,
    url: new URL(hookUrl).origin,
    hook_attributes: { url: hookUrl },
    redirect_url: returnUrl,
    public: false,
    default_permissions: APP_PERMISSIONS,
    default_events: GITHUB_EVENTS,
  };
  return { action: `https://${host}${account}/settings/apps/new?state=${state}`, manifest: JSON.stringify(manifest) };
}

export function redeemCode(github: GitHub, code: string): Promise<z.infer<typeof madeApp>> {
  const path = `/app-manifests/${encodeURIComponent(code)}/conversions`;
  return askGitHub(directApi(github.upstreamRoot, []), path, madeApp, { method: "POST", json: {} });
}
