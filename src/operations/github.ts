import * as z from "zod";
import { automationsOf } from "../automations/automations.ts";
import { checkAccess } from "../github/access-check.ts";
import { asPkcs8 } from "../github/app.ts";
import { GitHub } from "../github/github.ts";
import { listRepositories } from "../github/repositories.ts";
import {
  type GitHubConnection,
  type GitHubConnectionInput,
  type gitHubRoutes,
  hookPath,
} from "../protocol/api/github.ts";
import { PaddockError } from "../protocol/errors.ts";
import { loadRuleBook } from "../registry/rule-book.ts";
import { inEachAwake } from "./egress.ts";
import type { Context, Operations } from "./operation.ts";

type Sources = Pick<Context, "env" | "exports" | "registry">;

export async function gitHubOf(sources: Sources, owner: string): Promise<GitHub> {
  return new GitHub(await loadRuleBook(sources, owner));
}

/** Replaces the secret and the app together. With nothing given, it disconnects. Running sandboxes follow at once. */
export async function connectGitHub(
  sources: Sources,
  owner: string,
  given: Partial<GitHubConnectionInput>,
): Promise<void> {
  const { webhookSecret, appId, privateKey } = given;
  if ((appId === undefined) !== (privateKey === undefined)) {
    throw new PaddockError("invalid_argument", "Give both appId and privateKey, or neither.");
  }
  await sources.registry.gitHubApp.set(
    privateKey === undefined ? undefined : { id: String(appId), privateKey: asPkcs8(privateKey) },
  );
  await automationsOf(sources.env, owner).connection.setSecret(webhookSecret);
  await inEachAwake(sources, (egress) => egress.rulesChanged());
}

async function describe(context: Context): Promise<GitHubConnection> {
  const { env, principal, origin = "" } = context;
  const [{ host, hasCredential, rule }, updatedAt] = await Promise.all([
    gitHubOf(context, principal.owner),
    automationsOf(env, principal.owner).connection.updatedAt(),
  ]);
  const hookUrl = `${origin}${hookPath(principal.owner)}`;
  return { connected: updatedAt !== undefined, host, hookUrl, appId: rule.app?.id, hasCredential, updatedAt };
}

export const gitHubOperations: Operations<typeof gitHubRoutes> = {
  putGitHub: {
    scope: "owner",
    role: "admin",
    trail: ({ appId }) => `Connect GitHub with ${appId ? `app ${appId}` : "the github rule's token"}`,
    async handle(context, input) {
      await connectGitHub(context, context.principal.owner, input);
      return describe(context);
    },
  },
  getGitHub: { scope: "owner", role: "viewer", handle: describe },
  deleteGitHub: {
    scope: "owner",
    role: "admin",
    trail: () => "Disconnect GitHub",
    handle: (context) => connectGitHub(context, context.principal.owner, {}),
  },
  startGitHubApp: {
    scope: "owner",
    role: "admin",
    trail: () => "Make a link that connects a new GitHub App",
    async handle({ env, principal: { owner }, origin = "" }, request) {
      const { state, expiresAt } = await automationsOf(env, owner).connection.beginSetUp(request);
      return { url: `${origin}${hookPath(owner)}/new-app?state=${state}`, expiresAt };
    },
  },
  checkGitHub: {
    scope: "owner",
    role: "member",
    async handle(context) {
      const { owner } = context.principal;
      const { catalog, connection } = automationsOf(context.env, owner);
      const repos = new Set((await catalog.list()).flatMap(({ on }) => on.github?.repo ?? []));
      const unheard = { ok: false, detail: "Paddock has no webhook secret, so it refuses GitHub's events." };
      const access = await checkAccess(await gitHubOf(context, owner), [...repos]);
      return { items: (await connection.updatedAt()) ? access : [unheard, ...access] };
    },
  },
  listGitHubDeliveries: {
    scope: "owner",
    role: "viewer",
    handle: ({ env, principal }, filter) => automationsOf(env, principal.owner).deliveries.list(filter),
  },
  listGitHubRepositories: {
    scope: "owner",
    role: "member",
    handle: async (context) => ({ items: await listRepositories(await gitHubOf(context, context.principal.owner)) }),
  },
  listGitHubBranches: {
    scope: "owner",
    role: "member",
    async handle(context, { repo }) {
      const github = await gitHubOf(context, context.principal.owner);
      return { items: await github.list(`/repos/${repo}/branches`, z.object({ name: z.string() })) };
    },
  },
};
