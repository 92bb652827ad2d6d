import { GROUP_PREFIX } from "../protocol/api/people.ts";
import { hasRole, type Role } from "../protocol/roles.ts";

/** A person, as far as the owner knows them. */
export interface Known {
  readonly who: string;
  /** What an admin has set for this address. */
  readonly role: Role | "removed" | null;
  /** As at their last sign-in. */
  readonly groups: readonly string[];
}

/** The role that a person has, and the domain or group that gives it. */
export interface Standing {
  readonly role: Role;
  /** Absent if the role was set for the address itself. */
  readonly through?: string;
}

/** The role of each domain and group. */
export type SharedRoles = ReadonlyMap<string, Role>;

/** What is set for an address decides. Otherwise the strongest of the person's domain and groups does. */
export function standingOf({ who, role, groups }: Known, shared: SharedRoles): Standing | undefined {
  if (role !== null) return role === "removed" ? undefined : { role };
  let best: Standing | undefined;
  for (const through of [domainOf(who), ...groups.map((group) => GROUP_PREFIX + group)]) {
    const given = shared.get(through);
    if (given && !hasRole(best?.role, given)) best = { role: given, through };
  }
  return best;
}

/** Whether a domain or a group could admit this address. Who is in a group is known only when they sign in. */
export function couldBeAdmitted(address: string, shared: SharedRoles): boolean {
  return shared.has(domainOf(address)) || shared.keys().some((who) => who.startsWith(GROUP_PREFIX));
}

function domainOf(address: string): string {
  return address.slice(address.indexOf("@"));
}
