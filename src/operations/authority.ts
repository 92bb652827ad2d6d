import { type Actor, ADMIN_TOKEN } from "../protocol/actor.ts";
import { PaddockError } from "../protocol/errors.ts";
import { hasRole, type Role } from "../protocol/roles.ts";

/** What an operation asks of its caller. */
export interface Access {
  /** A token for one sandbox has only the scope `sandbox`, and only the admin token has `deployment`. */
  readonly scope: "sandbox" | "owner" | "deployment";
  /** The weakest role that may call it. */
  readonly role: Role;
}

export interface Principal {
  readonly owner: string;
  /** It holds the admin token, and so manages the whole deployment. An owner's own admins have `role` alone. */
  readonly admin: boolean;
  readonly role: Role;
  /** The email address, in lower case, of the person whose token this is. */
  readonly person?: string | undefined;
  /** What the identity provider calls that person. */
  readonly personName?: string | undefined;
  /** It has asked that this call wake no sandbox. */
  readonly passive?: boolean;
  /** The id of the one sandbox that it reaches. */
  readonly sandbox?: string | undefined;
  /** For a ticket, the id of the one terminal that it attaches to. It can do nothing else. */
  readonly terminal?: string;
  /** Absent for the admin token and for a service binding. */
  readonly token?: TokenInUse | undefined;
  /** Whom it acts for, where a task, an automation or a ticket stands in for them. It adds no authority. */
  readonly actor?: Actor | undefined;
  /** The id of the task that makes the call. */
  readonly task?: string | undefined;
}

interface TokenInUse {
  readonly id: string;
  readonly name?: string | undefined;
  readonly signIn?: true | undefined;
  readonly expiresAt?: string | undefined;
  /** When its owner's registry last said that it is valid, in epoch milliseconds. */
  readonly checkedAt: number;
}

export function authorize(principal: Principal, { scope, role }: Access): void {
  if (scope === "deployment" && !principal.admin) throw new PaddockError("forbidden", "This needs the admin token.");
  if (scope === "owner" && principal.sandbox !== undefined) {
    throw new PaddockError("forbidden", "This token is for working in one sandbox. This needs a token for its owner.");
  }
  if (!hasRole(principal.role, role)) {
    const held = principal.role === "viewer" ? "viewer, which is read-only" : principal.role;
    throw new PaddockError("forbidden", `This needs the role ${role}, and you have the role ${held}.`);
  }
}

/** Who is on record for what this caller does. */
export function actorOf({ actor, admin, person, personName, token }: Principal): Actor {
  if (actor) return actor;
  if (token) return { person, personName, token: token.id, tokenName: token.name };
  return admin ? { token: ADMIN_TOKEN } : { binding: true };
}

/** Whether this caller's reads leave a sleeping sandbox asleep, and let a running one fall asleep. */
export function isPassive({ role, passive = false }: Principal): boolean {
  return role === "viewer" || passive;
}

/** The owner that a call is about: the caller's own, or any that the admin names. */
export function actingOwner(principal: Principal, named: string | undefined): string {
  if (named === undefined || named === principal.owner || principal.admin) return named ?? principal.owner;
  throw new PaddockError("forbidden", "Only the admin token may act for another owner.");
}
