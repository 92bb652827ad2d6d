import * as z from "zod";
import type { Principal } from "../operations/authority.ts";
import { actor } from "../protocol/actor.ts";
import { DEFAULT_OWNER } from "../protocol/api/owners.ts";
import { PaddockError } from "../protocol/errors.ts";
import { name } from "../protocol/fields.ts";
import { role } from "../protocol/roles.ts";

const bindingProps = z.strictObject({
  owner: name.optional(),
  /** The other owners that a call may name. A `*` at the end stands for any text. */
  owners: z.array(name).default([]),
  role: role.default("admin"),
  readOnly: z.boolean().default(false),
  // Tasks and automations say whom they act for.
  actor: actor.optional(),
  task: z.string().optional(),
});

/** Who a service binding acts as: the owner in its `props`, or one that it names and that they allow. */
export function bindingPrincipal(given: unknown, named?: string): Principal {
  const parsed = bindingProps.safeParse(given);
  if (!parsed.success) {
    throw new PaddockError("unauthorized", `The service binding's props are wrong: ${z.prettifyError(parsed.error)}`);
  }
  const props = parsed.data;
  const owner = named ?? props.owner;
  if (owner === undefined) {
    const advice =
      props.owners.length > 0
        ? 'This service binding acts for many owners. Name one with `.owner("acme")`, or in the header Paddock-Owner.'
        : 'Give the service binding an owner: `"props": { "owner": "acme" }`.';
    throw new PaddockError("unauthorized", advice);
  }
  if (owner !== props.owner && !props.owners.some((pattern) => matchesOwner(pattern, owner))) {
    throw new PaddockError("forbidden", `The \`owners\` in this service binding's props do not include "${owner}".`);
  }
  return { owner, admin: false, role: props.readOnly ? "viewer" : props.role, actor: props.actor, task: props.task };
}

function matchesOwner(pattern: string, owner: string): boolean {
  // The default owner has the use of the Worker's secrets, so no customer's name may lead to it by chance.
  return (
    pattern === owner || (pattern.endsWith("*") && owner.startsWith(pattern.slice(0, -1)) && owner !== DEFAULT_OWNER)
  );
}
