import { deletionOf } from "../owners/deletion.ts";
import type { ownerDataRoutes } from "../protocol/api/owner-data.ts";
import { PaddockError } from "../protocol/errors.ts";
import { actingOwner } from "./authority.ts";
import type { UseCases } from "./export/contents.ts";
import { exportOwner } from "./export/export.ts";
import type { Operations } from "./operation.ts";

/** An export is made of the other operations' replies, so it is given them. */
export const ownerDataOperations = (useCases: () => UseCases): Operations<typeof ownerDataRoutes> => ({
  exportOwner: {
    scope: "owner",
    role: "admin",
    trail: ({ owner }) => ({ owner, summary: "Export all of the owner's data" }),
    handle: (context, asked) => exportOwner(context, useCases(), asked),
  },
  deleteOwner: {
    scope: "owner",
    role: "admin",
    // It goes in the caller's trail. The deleted owner's is about to go.
    trail: ({ owner }) => `Delete the owner ${owner}`,
    handle({ env, principal }, { owner, confirm }) {
      const deletion = deletionOf(env, actingOwner(principal, owner));
      if (confirm === owner) return deletion.begin();
      throw new PaddockError("invalid_argument", `confirm: must be the owner's name, "${owner}". Nothing was deleted.`);
    },
  },
  getOwnerDeletion: {
    scope: "owner",
    role: "admin",
    handle: ({ env, principal }, { owner }) => deletionOf(env, actingOwner(principal, owner)).get(),
  },
});
