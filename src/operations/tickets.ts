import type { Env } from "../env.ts";
import type { TerminalTicket } from "../protocol/api/terminals.ts";
import { isoTime } from "../protocol/fields.ts";
import { limits } from "../protocol/limits/index.ts";
import { actorOf, type Principal } from "./authority.ts";
import type { SandboxContext } from "./operation.ts";
import { Passes } from "./passes.ts";

// A browser must send a WebSocket's token as a subprotocol, which proxies may log. A ticket goes there instead.
// It is soon useless, while the socket that it opened lasts as long as the token that asked for it.

const PREFIX = "pdt1.";
const REFUSAL = "This ticket is unknown or has expired. Ask for a new one.";
const tickets = new Passes<Principal>("terminal ticket", limits.socketTokenMs, REFUSAL);

export async function issueTicket(context: SandboxContext, terminal: string): Promise<TerminalTicket> {
  const actor = actorOf(context.principal);
  const principal = { ...context.principal, actor, admin: false, sandbox: context.sandboxId, terminal };
  const expiresAt = isoTime(Date.now() + limits.socketTokenMs);
  return { ticket: `${PREFIX}${await tickets.issue(context.env, principal)}`, expiresAt };
}

export function isTicket(token: string): boolean {
  return token.startsWith(PREFIX);
}

export function redeemTicket(env: Env, ticket: string): Promise<Principal> {
  return tickets.open(env, ticket.slice(PREFIX.length));
}
