import type * as z from "zod";

export const SANDBOX_PATH = "/v1/sandboxes/{sandbox}";

/** Given as `false`, it keeps a read from waking a sandbox. */
export const WAKE_HEADER = "paddock-wake";

/**
 * What a use case looks like from outside. HTTP, RPC, the OpenAPI document and the client are all
 * derived from it. Its input is one flat object: over HTTP, fields named in `path` or `headers`
 * travel there, and the rest in the JSON body, or in the query if there is no JSON body.
 */
export interface Route<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodType = z.ZodType> {
  readonly method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** Under `SANDBOX_PATH` for a sandbox's route. */
  readonly path: string;
  readonly summary: string;
  /** A field named `body` is the raw request body. */
  readonly input: Input;
  /** For a `reply` of `events`, the schema of each event. */
  readonly output: Output;
  /** Present when the result is a `Response` and not JSON: server-sent events, bytes or a WebSocket. */
  readonly reply?: "events" | "bytes" | "socket";
  /** 200 unless given, or 204 for no result. */
  readonly status?: 201 | 202;
  /** The header that carries each of these input fields. */
  readonly headers?: Readonly<Record<string, string>>;
  /** Its JSON body may be as large as `limits.requestBytes`, and not only `limits.smallRequestBytes`. */
  readonly largeBody?: true;
  /** Takes an `Idempotency-Key`. */
  readonly idempotent?: true;
}

export type Routes = Readonly<Record<string, Route>>;

export type Result<R extends Route> = R extends { reply: string } ? Response : z.output<R["output"]>;

type Input<R extends Route> =
  z.input<R["input"]> extends infer Fields
    ? R extends { idempotent: true }
      ? (Fields extends Record<string, never> ? unknown : Fields) & { idempotencyKey?: string }
      : Fields
    : never;

/** A method's parameters: its input, which may be left out if no field is required. */
export type Arguments<R extends Route> = Record<never, never> extends Input<R> ? [input?: Input<R>] : [input: Input<R>];

export type Methods<All extends Routes> = {
  [Name in keyof All]: (...input: Arguments<All[Name]>) => Promise<Result<All[Name]>>;
};

export function pathFields(path: string): string[] {
  return Array.from(path.matchAll(/\{(\w+)\}/g), ([, field]) => String(field));
}

export function takesBytes(route: Route): boolean {
  return route.method !== "GET" && route.method !== "DELETE" && route.input.shape.body?.def.type === "custom";
}

export function takesJson(route: Route): boolean {
  return route.method !== "GET" && route.method !== "DELETE" && !takesBytes(route);
}

export function headerFields(route: Route): Record<string, string> {
  return { ...route.headers, ...(route.idempotent && { idempotencyKey: "Idempotency-Key" }) };
}

/** A route without its schemas. */
export interface RouteOutline extends Pick<Route, "method" | "path" | "reply" | "idempotent"> {
  readonly headers: Readonly<Record<string, string>>;
  readonly body: "json" | "bytes" | "none";
  /** Its events are a process's output, of which the last says how it ended. */
  readonly streamsOutput?: boolean;
}

export function outlineOf(route: Route): RouteOutline {
  const { method, path, reply, idempotent } = route;
  const body = takesJson(route) ? "json" : takesBytes(route) ? "bytes" : "none";
  return { method, path, reply, idempotent, headers: headerFields(route), body };
}
