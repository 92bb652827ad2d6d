import { RpcTarget, WorkerEntrypoint } from "cloudflare:workers";
import * as z from "zod";
import type { Env } from "../env.ts";
import { paddockUseCases, sandboxUseCases } from "../operations/index.ts";
import { invoke } from "../operations/invoke.ts";
import type { Caller, UseCase } from "../operations/operation.ts";
import { actor } from "../protocol/actor.ts";
import { PaddockError } from "../protocol/errors.ts";
import { name as nameField } from "../protocol/fields.ts";
import type { PaddockRpc } from "../protocol/rpc.ts";
import { validate } from "../protocol/validate.ts";
import { api } from "./http/api.ts";

const bindingProps = z.strictObject({
  owner: nameField,
  readOnly: z.boolean().default(false),
  // Tasks and automations say whom they act for.
  actor: actor.optional(),
  task: z.string().optional(),
});

/** RPC finds methods only on a prototype. */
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

/** The entrypoint for other Workers; `PaddockRpc` is its type. A binding acts as the owner in its `props`. */
export class Paddock extends WorkerEntrypoint<Env> {
  static {
    defineMethods(Paddock.prototype, paddockUseCases, (self, useCase, input) => invoke(self.#caller(), useCase, input));
  }

  async sandbox(name: string, settings: Parameters<PaddockRpc["sandbox"]>[1] = {}): Promise<SandboxHandle> {
    const caller = this.#caller();
    validate(z.object({ name: nameField }), { name });
    const get = (): Promise<{ result: unknown }> => invoke(caller, sandboxUseCases.get, {}, name);
    const create = (): Promise<{ result: unknown }> =>
      invoke(caller, paddockUseCases.createSandbox, { ...settings, name });
    // A conflict means that another caller created it first.
    const { result } = await get().catch(on("not_found", () => create().catch(on("conflict", get))));
    return new SandboxHandle(caller, (result as { id: string }).id);
  }

  override async fetch(request: Request): Promise<Response> {
    const reply = api.fetch(request, {
      env: this.env,
      exports: this.ctx.exports,
      via: "rpc",
      identify: async () => this.#caller().principal,
    });
    // If the caller is reset meanwhile, a sandbox that is half made would hold on to its name until its lease lapses.
    this.ctx.waitUntil(Promise.resolve(reply));
    return reply;
  }

  #caller(): Caller {
    const props = bindingProps.safeParse(this.ctx.props);
    if (!props.success) {
      throw new PaddockError("unauthorized", 'Give the service binding an owner: `"props": { "owner": "acme" }`.');
    }
    const { readOnly, ...given } = props.data;
    const principal = { ...given, admin: false, role: readOnly ? "viewer" : "admin" } as const;
    return { env: this.env, exports: this.ctx.exports, principal, via: "rpc" };
  }
}

function on<T>(code: PaddockError["code"], recover: () => Promise<T>): (error: PaddockError) => Promise<T> {
  return (error) => (error.code === code ? recover() : Promise.reject(error));
}
