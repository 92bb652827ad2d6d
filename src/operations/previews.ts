import { PREVIEW_TOKEN_PARAMETER, type Preview, type previewRoutes } from "../protocol/api/previews.ts";
import type { StoredPreview } from "../sandbox/previews/previews.ts";
import type { SandboxContext, SandboxOperations } from "./operation.ts";
import { previewOrigins, previewToken } from "./preview-links.ts";

/** Gives previews their links. It throws at once if the deployment has no domain for them. */
function linker({ env, origin, principal, sandboxId }: SandboxContext): (stored: StoredPreview) => Promise<Preview> {
  const originOf = previewOrigins(env, origin);
  return async ({ tokenId: maker, ...stored }) => {
    const address = { sandboxId, id: stored.id, port: stored.port };
    const url = `${originOf(address)}/`;
    // With the token, a caller who may only read could change things through the app.
    if (stored.public || principal.role === "viewer") return { ...stored, url };
    // A link that someone else's token is shown must not outlive that token.
    const holder = principal.token?.id;
    const token = await previewToken(env, address, holder === maker ? undefined : holder);
    return { ...stored, url: `${url}?${PREVIEW_TOKEN_PARAMETER}=${token}`, token };
  };
}

export const previewOperations: SandboxOperations<typeof previewRoutes> = {
  createPreview: {
    scope: "sandbox",
    role: "member",
    trail: ({ port, public: isPublic }) => `Open a ${isPublic ? "public" : "private"} preview of port ${port}`,
    async handle(context, creation) {
      const withLink = linker(context);
      return withLink(await context.sandbox.previews.create(creation, context.principal.token));
    },
  },
  listPreviews: {
    scope: "sandbox",
    role: "viewer",
    async handle(context, paging) {
      const page = await context.sandbox.previews.list(paging);
      return { ...page, items: await Promise.all(page.items.map((stored) => linker(context)(stored))) };
    },
  },
  revokePreview: {
    scope: "sandbox",
    role: "member",
    trail: ({ id }) => `Revoke preview ${id}`,
    handle: ({ sandbox }, { id }) => sandbox.previews.revoke(id),
  },
};
