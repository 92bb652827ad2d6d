import type { gitRoutes } from "../protocol/api/git.ts";
import type { repositoryRoutes } from "../protocol/api/repository.ts";
import { PaddockError } from "../protocol/errors.ts";
import { authorize, isPassive } from "./authority.ts";
import { withEndMark } from "./end-mark.ts";
import type { SandboxOperations } from "./operation.ts";
import { openPullRequest, push } from "./pull-requests.ts";

// Naming a repository points the owner's git token at it, which a token for one sandbox may not do.
export const repositoryOperations: SandboxOperations<typeof repositoryRoutes & typeof gitRoutes> = {
  addCheckout: { scope: "owner:write", handle: ({ sandbox }, addition) => sandbox.repository.add(addition) },
  registerCheckout: {
    scope: "sandbox:write",
    async handle({ principal, sandbox }, registration) {
      if (registration.url || registration.alsoRead.length > 0) authorize(principal, "owner:write");
      if (registration.url) await sandbox.egress.guardHostOf(registration.url);
      return sandbox.repository.register(registration);
    },
  },
  listCheckouts: { scope: "sandbox:read", handle: async ({ sandbox }) => ({ items: await sandbox.repository.list() }) },
  removeCheckout: { scope: "sandbox:write", handle: ({ sandbox }, { path }) => sandbox.repository.remove(path) },
  installDependencies: {
    scope: "sandbox:write",
    handle: ({ sandbox }, request) => sandbox.repository.install(request),
  },
  diff: {
    scope: "sandbox:read",
    handle: ({ principal, sandbox }, comparison) =>
      sandbox.repository.diff(comparison, { passive: isPassive(principal) }),
  },
  listDiffFiles: {
    scope: "sandbox:read",
    handle: ({ principal, sandbox }, comparison) =>
      sandbox.repository.diffFiles(comparison, { passive: isPassive(principal) }),
  },
  readDiffFile: {
    scope: "sandbox:read",
    handle: ({ principal, sandbox }, request) =>
      sandbox.repository.diffFile(request, { passive: isPassive(principal) }),
  },
  gitStatus: {
    scope: "sandbox:read",
    handle: ({ principal, sandbox }, comparison) =>
      sandbox.repository.status(comparison, { passive: isPassive(principal) }),
  },
  gitCommit: { scope: "sandbox:write", handle: ({ sandbox }, request) => sandbox.repository.commit(request) },
  applyPatch: {
    scope: "sandbox:write",
    async handle({ sandbox }, { body, ...target }) {
      const url = `http://sandbox/?${encodeURIComponent(JSON.stringify(target))}`;
      const response = await sandbox.repository.fetch(
        new Request(url, { method: "POST", ...withEndMark(body as BodyInit, new Headers()) }),
      );
      if (!response.ok) throw PaddockError.fromBody(await response.json(), response.status);
    },
  },
  gitFetch: { scope: "sandbox:write", handle: ({ sandbox }, request) => sandbox.repository.fetchBranch(request) },
  gitMerge: { scope: "sandbox:write", handle: ({ sandbox }, request) => sandbox.repository.merge(request) },
  gitPush: { scope: "sandbox:write", handle: push },
  openPullRequest: {
    scope: "sandbox:write",
    handle: openPullRequest,
    statusOf: (_, { created }) => (created ? 201 : 200),
  },
};
