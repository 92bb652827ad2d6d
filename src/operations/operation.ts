import type * as z from "zod";
import type { Env } from "../env.ts";
import type { Result, Route, Routes } from "../protocol/route.ts";
import type { RemoteRegistry } from "../registry/registry.ts";
import type { RemoteSandbox } from "../sandbox/sandbox.ts";
import type { Access, Principal } from "./authority.ts";
import type { Line } from "./trail-lines.ts";

/** Who is calling, and through what. An edge supplies it. */
export interface Caller {
  readonly env: Env;
  /** The Worker's own entrypoints: `ctx.exports`. */
  readonly exports: unknown;
  readonly principal: Principal;
  readonly via: "http" | "rpc" | "mcp";
  /** The API's origin, where the call came over HTTP. */
  readonly origin?: string;
}

export interface Context extends Caller {
  /** The registry of the caller's owner. */
  readonly registry: RemoteRegistry;
}

export interface SandboxContext extends Context {
  readonly sandboxId: string;
  readonly sandbox: RemoteSandbox;
}

/** One use case: its route says what goes in and comes out, and this says who may call it and what it does. */
interface Operation<R extends Route, C extends Context> extends Access {
  /** It does not wait for a sandbox that is still being created. */
  readonly duringCreation?: boolean;
  handle(context: C, input: z.output<R["input"]>): Promise<Result<R>>;
  /** Its line in the trail. It is asked before the work. If it has a `result` parameter, it is asked again afterwards. */
  trail?(input: z.output<R["input"]>, result?: Result<R>): string | Line;
  /** The result as a viewer sees it, where it holds values that may be secret. */
  forReadOnly?(result: Result<R>): Result<R>;
  /** What an HTTP reply says in headers as well. */
  headersOf?(result: Result<R>): Record<string, string>;
  /** Where the HTTP status of a success depends on the call. */
  statusOf?(input: z.output<R["input"]>, result: Result<R>): 200 | 201 | 202;
}

/** Only a plain read may go without a line in the trail: not a change, a download or a socket. */
type Recorded<R extends Route> = R extends { method: Exclude<Route["method"], "GET"> } | { reply: "bytes" | "socket" }
  ? { readonly trail: unknown }
  : unknown;

export type Operations<All extends Routes> = {
  readonly [Name in keyof All]: Operation<All[Name], Context> & Recorded<All[Name]>;
};

export type SandboxOperations<All extends Routes> = {
  readonly [Name in keyof All]: Operation<All[Name], SandboxContext> & Recorded<All[Name]>;
};

/** A route with its operation. The edges serve all of them alike, so their own types end here. */
export interface UseCase {
  readonly name: string;
  readonly route: Route;
  readonly operation: Operation<Route, SandboxContext>;
}
