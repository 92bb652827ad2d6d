import { KEY_PROOF } from "../objects/owner-object.ts";
import type { KeyUse } from "../objects/resealing.ts";
import { seal, secretKeys } from "../objects/sealing.ts";
import { contentsOf } from "../owners/objects.ts";
import type { SecretKeyReport, secretKeyRoutes } from "../protocol/api/secret-key.ts";
import { PaddockError } from "../protocol/errors.ts";
import type { Paging } from "../protocol/fields.ts";
import { pageOfOwners } from "../registry/owners.ts";
import type { Context, Operations } from "./operation.ts";
import { retiredKeyUse } from "./retired-keys.ts";

export const secretKeyOperations: Operations<typeof secretKeyRoutes> = {
  checkSecretKey: { scope: "deployment", role: "admin", handle: (context, paging) => survey(context, paging, false) },
  rotateSecretKey: {
    scope: "deployment",
    role: "admin",
    trail: () => "Rotate the secret key",
    handle(context, paging) {
      if (secretKeys(context.env).old) return survey(context, paging, true);
      const message =
        "There is no new key to move to. Set the Worker secret PADDOCK_NEXT_SECRET_KEY to a long random value, " +
        "and leave PADDOCK_SECRET_KEY as it is.";
      throw new PaddockError("conflict", message);
    },
  },
};

async function survey({ env, principal }: Context, paging: Paging, reseal: boolean): Promise<SecretKeyReport> {
  const { items, cursor } = await pageOfOwners(env, paging);
  const rotating = secretKeys(env).old !== undefined;
  const report: SecretKeyReport = { rotating, newest: 0, old: 0, unreadable: [], cursor };
  function add({ newest, old, unreadable }: KeyUse, owner?: string): void {
    report.newest += newest;
    report.old += old;
    report.unreadable.push(...unreadable.map((what) => ({ owner, what })));
  }

  const isFirstPage = paging.cursor === undefined;
  if (isFirstPage) add(await retiredKeyUse(env, reseal));
  // Paddock 0.1.0 did not list an owner that had only rules, so the caller's own is taken in any case.
  const others = items.filter((owner) => owner !== principal.owner);
  const proof = await seal(env, KEY_PROOF, "");
  for (const owner of isFirstPage ? [principal.owner, ...others] : others) {
    for (const use of await Promise.all(contentsOf(env, owner).map((each) => each.keyUse({ reseal, proof }))))
      add(use, owner);
  }
  return report;
}
