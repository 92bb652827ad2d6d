import { hasEnded, type Turn } from "../../protocol/sessions/turn.ts";
import type { SandboxMethods } from "./tool.ts";

/** A turn as a tool's result: when it has ended, or as it stands after `waitMs`. */
export async function turnResult(sandbox: SandboxMethods, begun: Turn, waitMs: number): Promise<object> {
  const { session, id: turn, status, text, code, reason, usage } = await ended(sandbox, begun, waitMs);
  return { session, turn, status, text, code, reason, usage };
}

async function ended(sandbox: SandboxMethods, turn: Turn, waitMs: number): Promise<Turn> {
  if (hasEnded(turn) || waitMs === 0) return turn;
  const which = { session: turn.session, turn: turn.id };
  const { promise: late, resolve } = Promise.withResolvers<void>();
  const timer = setTimeout(resolve, waitMs);
  try {
    return await Promise.race([sandbox.getTurn({ ...which, wait: true }), late.then(() => sandbox.getTurn(which))]);
  } finally {
    clearTimeout(timer);
  }
}
