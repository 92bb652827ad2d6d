import { RpcTarget, WorkerEntrypoint } from "cloudflare:workers";
import * as z from "zod";
import type { Env } from "../env.ts";
import { paddockUseCases, sandboxUseCases } from "../operations/index.ts";
import { invoke } from "../operations/invoke.ts";
import type { Caller, UseCase } from "../operations/operation.ts";
import type { PaddockError } from "../protocol/errors.ts";
import { name as nameField } from "../protocol/fields.ts";
import type { PaddockRpc } from "../protocol/rpc.ts";
import { validate } from "../protocol/validate.ts";
import { bindingPrincipal } from "./binding.ts";
import { api } from "./http/api.ts";
import { namedOwner } from "./http/identify.ts";

/** Gives a class one method for each operation. They go on its prototype, as Workers RPC finds methods only there. */
function defineMethods<Self>(
  prototype: Self,
  useCases: Record<string, UseCase>,
  run: (self: Self, useCase: UseCase, input: unknown) => Promise<{ result: unknown }>,
): void {
  for (const useCase of Object.values(useCases)) {
    Object.defineProperty(prototype, useCase.name, {
      async value(this: Self, input: unknown = {}): Promise<unknown> {
        return (await run(this, useCase, input)).result;
      },
    });
  }
}

class SandboxHandle extends RpcTarget {
  readonly #caller: Caller;
  readonly #id: string;

  constructor(caller: Caller, id: string) {
    super();
    this.#caller = caller;
    this.#id = id;
  }

  static {
    defineMethods(SandboxHandle.prototype, sandboxUseCases, (self, useCase, input) =>
      invoke(self.#caller, useCase, input, { found: self.#id }),
    );
  }
}

type Settings = Parameters<PaddockRpc["sandbox"]>[1];

/** The sandbox of that name, which is created if there is none. */
async function openSandbox(caller: Caller, name: string, settings: Settings = {}): Promise<SandboxHandle> {
  validate(z.object({ name: nameField }), { name });
  const get = (): Promise<{ result: unknown }> => invoke(caller, sandboxUseCases.get, {}, name);
  const create = (): Promise<{ result: unknown }> =>
    invoke(caller, paddockUseCases.createSandbox, { ...settings, name });
  // A conflict means that another caller created it first.
  const { result } = await get().catch(recoverFrom("not_found", () => create().catch(recoverFrom("conflict", get))));
  return new SandboxHandle(caller, (result as { id: string }).id);
}

class OwnerHandle extends RpcTarget {
  readonly #caller: Caller;

  constructor(caller: Caller) {
    super();
    this.#caller = caller;
  }

  static {
    defineMethods(OwnerHandle.prototype, paddockUseCases, (self, useCase, input) =>
      invoke(self.#caller, useCase, input),
    );
  }

  sandbox(name: string, settings?: Settings): Promise<SandboxHandle> {
    return openSandbox(this.#caller, name, settings);
  }
}

/** The entrypoint for other Workers; `PaddockRpc` is its type. A binding's `props` say for whom it acts. */
export class Paddock extends WorkerEntrypoint<Env> {
  static {
    defineMethods(Paddock.prototype, paddockUseCases, (self, useCase, input) => invoke(self.#caller(), useCase, input));
  }

  sandbox(name: string, settings?: Settings): Promise<SandboxHandle> {
    return openSandbox(this.#caller(), name, settings);
  }

  owner(owner: string): OwnerHandle {
    return new OwnerHandle(this.#caller(validate(z.object({ owner: nameField }), { owner }).owner));
  }

  override async fetch(request: Request): Promise<Response> {
    const reply = api.fetch(request, {
      env: this.env,
      exports: this.ctx.exports,
      via: "rpc",
      identify: async () => this.#caller(namedOwner(request.headers)).principal,
    });
    // If the caller is reset meanwhile, a sandbox that is half made would hold on to its name until its lease lapses.
    this.ctx.waitUntil(Promise.resolve(reply));
    return reply;
  }

  #caller(owner?: string): Caller {
    const principal = bindingPrincipal(this.ctx.props, owner);
    return { env: this.env, exports: this.ctx.exports, principal, via: "rpc" };
  }
}

function recoverFrom<T>(code: PaddockError["code"], recover: () => Promise<T>): (error: PaddockError) => Promise<T> {
  return (error) => (error.code === code ? recover() : Promise.reject(error));
}
