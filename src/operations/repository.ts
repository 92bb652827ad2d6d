import type { gitRoutes } from "../protocol/api/git.ts";
import type { repositoryRoutes } from "../protocol/api/repository.ts";
import { PaddockError } from "../protocol/errors.ts";
import { actorOf, authorize, isPassive } from "./authority.ts";
import { outlineOf } from "./command-outline.ts";
import { credited } from "./commit-credit.ts";
import { withEndMark } from "./end-mark.ts";
import type { SandboxOperations } from "./operation.ts";
import { listPullRequests, openPullRequest, push } from "./pull-requests.ts";
import { withFields } from "./trail-lines.ts";

// Naming a repository points the owner's git token at it, which a token for one sandbox may not do.
export const repositoryOperations: SandboxOperations<typeof repositoryRoutes & typeof gitRoutes> = {
  addCheckout: {
    scope: "owner",
    role: "member",
    trail: ({ url, path }) => `Clone ${url} into ${path}`,
    handle: ({ sandbox }, addition) => sandbox.repository.add(addition),
  },
  registerCheckout: {
    scope: "sandbox",
    role: "member",
    trail: ({ url, path }) => `Make ${path} a checkout${url ? ` of ${url}` : ""}`,
    async handle({ principal, sandbox }, registration) {
      if (registration.url || registration.alsoRead.length > 0)
        authorize(principal, { scope: "owner", role: "member" });
      if (registration.url) await sandbox.egress.guardHostOf(registration.url);
      return sandbox.repository.register(registration);
    },
  },
  listCheckouts: {
    scope: "sandbox",
    role: "viewer",
    handle: async ({ sandbox }) => ({ items: await sandbox.repository.list() }),
  },
  removeCheckout: {
    scope: "sandbox",
    role: "member",
    trail: ({ path }) => `Forget the checkout in ${path}`,
    handle: ({ sandbox }, { path }) => sandbox.repository.remove(path),
  },
  installDependencies: {
    scope: "sandbox",
    role: "member",
    trail: ({ command }) => `Install dependencies${command ? ` with ${outlineOf({ command })}` : ""}`,
    handle: ({ sandbox }, request) => sandbox.repository.install(request),
  },
  diff: {
    scope: "sandbox",
    role: "viewer",
    trail: () => "Download the diff",
    handle: ({ principal, sandbox }, comparison) =>
      sandbox.repository.diff(comparison, { passive: isPassive(principal) }),
  },
  listDiffFiles: {
    scope: "sandbox",
    role: "viewer",
    handle: ({ principal, sandbox }, comparison) =>
      sandbox.repository.diffFiles(comparison, { passive: isPassive(principal) }),
  },
  readDiffFile: {
    scope: "sandbox",
    role: "viewer",
    trail: () => "Download one file's diff",
    handle: ({ principal, sandbox }, request) =>
      sandbox.repository.diffFile(request, { passive: isPassive(principal) }),
  },
  gitStatus: {
    scope: "sandbox",
    role: "viewer",
    handle: ({ principal, sandbox }, comparison) =>
      sandbox.repository.status(comparison, { passive: isPassive(principal) }),
  },
  gitCommit: {
    scope: "sandbox",
    role: "member",
    trail: (_, made) => `Commit ${made?.commit ?? ""}`,
    handle: ({ principal, sandbox }, request) => sandbox.repository.commit(credited(request, actorOf(principal))),
  },
  applyPatch: {
    scope: "sandbox",
    role: "member",
    trail: () => "Apply a patch",
    async handle({ sandbox }, { body, ...target }) {
      const url = `http://sandbox/?${encodeURIComponent(JSON.stringify(target))}`;
      const response = await sandbox.repository.fetch(
        new Request(url, { method: "POST", ...withEndMark(body as BodyInit, new Headers()) }),
      );
      if (!response.ok) throw PaddockError.fromBody(await response.json(), response.status);
    },
  },
  gitFetch: {
    scope: "sandbox",
    role: "member",
    trail: ({ branch }) => `Fetch ${branch}`,
    handle: ({ sandbox }, request) => sandbox.repository.fetchBranch(request),
  },
  gitMerge: {
    scope: "sandbox",
    role: "member",
    trail: ({ to }) => `Merge ${to}`,
    handle: ({ sandbox }, request) => sandbox.repository.merge(request),
  },
  gitPush: {
    scope: "sandbox",
    role: "member",
    trail: ({ branch, commit, force, allowCiChanges }, pushed) =>
      withFields(`${force ? "Force-push" : "Push"} ${pushed?.commit ?? commit ?? "HEAD"}`, {
        branch: pushed?.branch ?? branch,
        allowCiChanges: allowCiChanges || undefined,
      }),
    handle: push,
  },
  listPullRequests: { scope: "sandbox", role: "member", handle: listPullRequests },
  openPullRequest: {
    scope: "sandbox",
    role: "member",
    trail: ({ branch, allowCiChanges }, opened) =>
      withFields(`Push and open pull request ${opened?.url ?? ""}`, {
        branch: opened?.branch ?? branch,
        allowCiChanges: allowCiChanges || undefined,
      }),
    handle: openPullRequest,
    statusOf: (_, { created }) => (created ? 201 : 200),
  },
};
