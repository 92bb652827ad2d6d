import { logInfo } from "../objects/log.ts";
import { PaddockError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits/index.ts";
import { registryOf } from "../registry/registry.ts";
import { sandboxOf } from "../sandbox/sandbox.ts";
import { authorize } from "./authority.ts";
import { explain } from "./explain.ts";
import { findSandbox } from "./find-sandbox.ts";
import { handleByIdOrName } from "./id-or-name.ts";
import { once } from "./idempotency.ts";
import type { Caller, Context, SandboxContext, UseCase } from "./operation.ts";
import { parseCall } from "./parse-input.ts";
import { joinSandbox } from "./subscriptions.ts";
import { whileTokenLives } from "./token-lifetime.ts";
import { Recording } from "./trail-recording.ts";

/** An id or a name as a caller gave it, or an id that an earlier call has found to be this owner's. */
type SandboxReference = string | { readonly found: string };

interface Outcome {
  readonly result: unknown;
  readonly status: number;
  readonly headers: Record<string, string>;
}

/**
 * The one way in, for every edge: authorises, finds the sandbox, validates, runs the use case and puts it in the trail.
 * `input` may be a promise, so that what cannot be read is on record too. It throws only `PaddockError`.
 */
export async function invoke(
  caller: Caller,
  useCase: UseCase,
  input: unknown,
  sandbox?: SandboxReference,
): Promise<Outcome> {
  const recording = new Recording(caller, useCase, typeof sandbox === "object" ? sandbox.found : sandbox);
  try {
    const outcome = await run(caller, useCase, await input, sandbox, recording);
    await recording.succeed(outcome.result);
    return outcome;
  } catch (error) {
    const failure = explain(error, useCase.name);
    logInfo("call refused", { operation: useCase.name, owner: caller.principal.owner, code: failure.code });
    await recording.fail(failure, input);
    throw failure;
  }
}

async function run(
  caller: Caller,
  useCase: UseCase,
  input: unknown,
  sandbox: SandboxReference | undefined,
  recording: Recording,
): Promise<Outcome> {
  const { name, route, operation } = useCase;
  const { principal } = caller;
  authorize(principal, operation);
  if (principal.terminal !== undefined && route.reply !== "socket") {
    throw new PaddockError("forbidden", "A ticket only attaches to its terminal. This needs a token.");
  }
  const owned = { ...caller, registry: registryOf(caller.env, principal.owner) };
  const context =
    sandbox === undefined ? owned : await whileTokenLives(caller, () => enterSandbox(owned, sandbox, operation));
  const sandboxId = "sandboxId" in context ? context.sandboxId : undefined;
  const { idempotencyKey, valid } = parseCall(route, input);
  recording.start(valid, sandboxId);
  const stores = operation.scope === "owner" && route.method !== "GET" && route.method !== "DELETE";
  // One that names an owner asks that owner itself.
  if (stores && valid.owner === undefined) await context.registry.status.beforeChange();
  const work = async (): Promise<unknown> => {
    if ("sandboxId" in context) await joinSandbox(context, useCase);
    return handleByIdOrName(useCase, context as SandboxContext, valid);
  };
  const request = [name, sandboxId ?? false, valid];
  const whole = await whileTokenLives(caller, () =>
    idempotencyKey === undefined ? work() : once(context, idempotencyKey, request, work),
  );
  const result = principal.role === "viewer" && operation.forReadOnly ? operation.forReadOnly(whole) : whole;
  return {
    result,
    headers: operation.headersOf?.(result) ?? {},
    status: operation.statusOf?.(valid, result) ?? route.status ?? (result === undefined ? 204 : 200),
  };
}

async function enterSandbox(
  context: Context,
  reference: SandboxReference,
  options: UseCase["operation"],
): Promise<SandboxContext> {
  const sandboxId =
    typeof reference === "string" ? await findSandbox(context.registry, reference, options) : reference.found;
  if (sandboxId === undefined || (context.principal.sandbox ?? sandboxId) !== sandboxId) {
    throw new PaddockError("not_found", `There is no sandbox ${JSON.stringify(reference).slice(0, limits.nameChars)}.`);
  }
  return { ...context, sandboxId, sandbox: sandboxOf(context.env, sandboxId) };
}
