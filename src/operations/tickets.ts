import type { Env } from "../env.ts";
import { seal, unseal } from "../objects/sealing.ts";
import type { TerminalTicket } from "../protocol/api/terminals.ts";
import { PaddockError } from "../protocol/errors.ts";
import { isoTime } from "../protocol/fields.ts";
import { limits } from "../protocol/limits/index.ts";
import { actorOf, type Principal } from "./authority.ts";
import type { SandboxContext } from "./operation.ts";

// A browser must send a WebSocket's token as a subprotocol, which proxies may log. A ticket goes there instead.
// It is soon useless, while the socket that it opened lasts as long as the token that asked for it.

const PREFIX = "pdt1.";
const PURPOSE = "terminal ticket";

interface Contents {
  readonly principal: Principal;
  readonly expiresAt: number;
}

export async function issueTicket(context: SandboxContext, terminal: string): Promise<TerminalTicket> {
  const actor = actorOf(context.principal);
  const principal = { ...context.principal, actor, admin: false, sandbox: context.sandboxId, terminal };
  const expiresAt = Date.now() + limits.socketTokenMs;
  const sealed = await seal(context.env, PURPOSE, JSON.stringify({ principal, expiresAt } satisfies Contents));
  return { ticket: `${PREFIX}${sealed}`, expiresAt: isoTime(expiresAt) };
}

export function isTicket(token: string): boolean {
  return token.startsWith(PREFIX);
}

export async function redeemTicket(env: Env, ticket: string): Promise<Principal> {
  const refusal = (options?: ErrorOptions): PaddockError =>
    new PaddockError("unauthorized", "This ticket is unknown or has expired. Ask for a new one.", options);
  const text = await unseal(env, PURPOSE, ticket.slice(PREFIX.length)).catch((cause: unknown) => {
    throw refusal({ cause });
  });
  const { principal, expiresAt }: Contents = JSON.parse(text);
  if (expiresAt <= Date.now()) throw refusal();
  return principal;
}
