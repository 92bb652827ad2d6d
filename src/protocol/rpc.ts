import type { paddockRoutes, sandboxRoutes } from "./api/index.ts";
import type { Arguments, Methods } from "./route.ts";

/** A sandbox, as another Worker sees it. */
export type SandboxRpc = Methods<typeof sandboxRoutes>;

type Creation = Omit<NonNullable<Arguments<typeof paddockRoutes.createSandbox>[0]>, "name" | "idempotencyKey">;

/** An owner, as another Worker sees it. */
export interface OwnerRpc extends Methods<typeof paddockRoutes> {
  /** Gets the sandbox with this id or name, or creates one of this name with these settings. */
  sandbox(name: string, settings?: Creation): Promise<SandboxRpc>;
}

/**
 * The type of a service binding to the `Paddock` entrypoint.
 *
 * @example
 * const sandbox = await env.PADDOCK.sandbox("acme/site");
 * const { stdout } = await sandbox.exec({ command: "npm test" });
 */
export interface PaddockRpc extends OwnerRpc {
  /** Acts for one of the `owners` in the binding's `props`. */
  owner(name: string): Promise<OwnerRpc>;
  /** The HTTP API, with no token, for the binding's owner or the one in `Paddock-Owner`. WebSockets need it, as RPC carries none. */
  fetch(request: Request): Promise<Response>;
}
