import * as z from "zod";
import type { GitHubApp } from "../policy/rule.ts";
import { GITHUB_EVENTS, type GitHubFinding } from "../protocol/api/github.ts";
import { PaddockError } from "../protocol/errors.ts";
import { APP_PERMISSIONS, apiAsApp, installation, permissionsNotGranted } from "./app.ts";
import { askGitHub, unlessAbsent } from "./ask.ts";
import type { GitHub } from "./github.ts";
import { mayWrite } from "./repositories.ts";

const appRecord = z.object({
  name: z.string(),
  permissions: z.record(z.string(), z.string()),
  events: z.array(z.string()),
});
const account = z.object({ login: z.string() });

/** Asks GitHub about the credential, and then about what it may do in each of `repos`. It changes nothing. */
export async function checkAccess(github: GitHub, repos: readonly string[]): Promise<GitHubFinding[]> {
  const { app } = github.rule;
  const first = await findingOf(app ? checkApp(app) : checkToken(github));
  if (!first.ok) return [first];
  const checks = repos.map((repo) => findingOf(app ? checkInstallation(app, repo) : checkTokenIn(github, repo), repo));
  return [first, ...(await Promise.all(checks))];
}

function findingOf(check: Promise<string>, repo?: string): Promise<GitHubFinding> {
  const about = repo ? `${repo}: ` : "";
  return check.then(
    (detail) => ({ ok: true, detail: `${about}${detail}` }),
    (error: unknown) => {
      if (error instanceof PaddockError) return { ok: false, detail: `${about}${error.message}` };
      throw error;
    },
  );
}

function requireNone(missing: readonly string[], fault: string): void {
  if (missing.length > 0) throw new PaddockError("credential_refused", `${fault} ${missing.join(", ")}.`);
}

function missingPermissions(granted: Record<string, string>): string[] {
  return permissionsNotGranted(granted).map((name) => `${name}: ${APP_PERMISSIONS[name]}`);
}

async function checkApp(app: GitHubApp): Promise<string> {
  const { name, permissions, events } = await askGitHub(await apiAsApp(app), "/app", appRecord);
  requireNone(missingPermissions(permissions), `The app ${name} lacks the permissions`);
  const unheard = GITHUB_EVENTS.filter((event) => !events.includes(event));
  requireNone(unheard, `The app ${name} does not subscribe to`);
  return `the app ${name} has the permissions and the events that it needs`;
}

async function checkInstallation(app: GitHubApp, repo: string): Promise<string> {
  const found = await unlessAbsent(askGitHub(await apiAsApp(app), `/repos/${repo}/installation`, installation));
  if (!found) throw new PaddockError("missing_credential", "The app is not installed there.");
  requireNone(missingPermissions(found.permissions ?? {}), "The installation has not accepted the permissions");
  return "the app is installed";
}

async function checkToken(github: GitHub): Promise<string> {
  return `${github.host} takes the token, as ${(await github.ask("/user", account)).login}`;
}

/** GitHub does not say what a fine-grained token may write, so this asks about its user, and tries a read. */
async function checkTokenIn(github: GitHub, repo: string): Promise<string> {
  const { login } = await github.ask("/user", account);
  const { default_branch: branch } = await github.ask(`/repos/${repo}`, z.object({ default_branch: z.string() }));
  if (!(await mayWrite(github, repo, login))) throw new PaddockError("credential_refused", `${login} may not write.`);
  await github.ask(`/repos/${repo}/commits/${encodeURIComponent(branch)}/check-runs?per_page=1`, z.unknown());
  return `${login} may write, and the token can read checks`;
}
