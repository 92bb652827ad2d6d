import type { signingKeyRoutes } from "../protocol/api/signing-key.ts";
import type { Operations } from "./operation.ts";

export const signingKeyOperations: Operations<typeof signingKeyRoutes> = {
  createSigningKey: {
    scope: "owner",
    role: "admin",
    trail: () => "Make the signing key",
    handle: ({ registry }, { committer }) => registry.signingKey.create(committer),
  },
  getSigningKey: { scope: "owner", role: "viewer", handle: ({ registry }) => registry.signingKey.get() },
  deleteSigningKey: {
    scope: "owner",
    role: "admin",
    trail: () => "Destroy the signing key",
    handle: ({ registry }) => registry.signingKey.remove(),
  },
};
