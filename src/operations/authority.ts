import { PaddockError } from "../protocol/errors.ts";

/**
 * What an operation asks of its caller. A token for one sandbox has only the `sandbox:` scopes, a
 * read-only token only the `:read` ones, and only the admin token has `admin`.
 */
export type Scope = "sandbox:read" | "sandbox:write" | "owner:read" | "owner:write" | "admin";

export interface Principal {
  readonly owner: string;
  readonly admin: boolean;
  readonly readOnly: boolean;
  /** It has asked that this call wake no sandbox. */
  readonly passive?: boolean;
  /** The id of the one sandbox that it reaches. */
  readonly sandbox?: string | undefined;
  /** For a ticket, the id of the one terminal that it attaches to. It can do nothing else. */
  readonly terminal?: string;
  /** Absent for the admin token and for a service binding. */
  readonly token?: TokenInUse | undefined;
}

interface TokenInUse {
  readonly id: string;
  readonly expiresAt?: string | undefined;
  /** When its owner's registry last said that it is valid, in epoch milliseconds. */
  readonly checkedAt: number;
}

export function authorize({ admin, readOnly, sandbox }: Principal, scope: Scope): void {
  if (scope === "admin" && !admin) throw new PaddockError("forbidden", "This needs the admin token.");
  if (scope.startsWith("owner:") && sandbox !== undefined) {
    throw new PaddockError("forbidden", "This token is for working in one sandbox. This needs a token for its owner.");
  }
  if (scope.endsWith(":write") && readOnly) {
    throw new PaddockError("forbidden", "This token is read-only. This needs one that may write.");
  }
}

/** Whether this caller's reads leave a sleeping sandbox asleep, and let a running one fall asleep. */
export function isPassive({ readOnly, passive = false }: Principal): boolean {
  return readOnly || passive;
}

/** The owner that a call is about: the caller's own, or any that the admin names. */
export function actingOwner(principal: Principal, named: string | undefined): string {
  if (named === undefined || named === principal.owner || principal.admin) return named ?? principal.owner;
  throw new PaddockError("forbidden", "Only the admin token may act for another owner.");
}
