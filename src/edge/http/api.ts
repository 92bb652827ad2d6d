import { type Context, Hono } from "hono";
import type { Env } from "../../env.ts";
import type { Principal } from "../../operations/authority.ts";
import { explain } from "../../operations/explain.ts";
import { paddockUseCases, sandboxUseCases } from "../../operations/index.ts";
import { invoke } from "../../operations/invoke.ts";
import { MCP_PATH } from "../../operations/mcp-oauth/discovery.ts";
import type { Caller, UseCase } from "../../operations/operation.ts";
import { environmentJsonSchema } from "../../protocol/environment/json-schema.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { SANDBOX_PATH } from "../../protocol/route.ts";
import { serveMcp } from "../mcp/server.ts";
import { gitHubHooks } from "./github-hooks.ts";
import { challengeFor, oauth } from "./oauth.ts";
import { openApiDocument } from "./openapi.ts";
import { readInput } from "./read-input.ts";
import { signIn } from "./sign-in.ts";

interface Bindings {
  readonly env: Env;
  readonly exports: unknown;
  readonly via: Caller["via"];
  identify(): Promise<Principal>;
}

export const api = new Hono<{ Bindings: Bindings }>();

api.get("/healthz", (c) => c.json({ ok: true }));
api.get("/openapi.json", (c) => c.json(openApiDocument(new URL(c.req.url).origin)));
api.route("/", signIn);
api.route("/", oauth);
api.get("/paddock.schema.json", (c) => c.json(environmentJsonSchema()));
api.route("/hooks/github", gitHubHooks);

api.all(MCP_PATH, async (c) => serveMcp(c.req.raw, { ...(await callerOf(c)), via: "mcp" }));

async function callerOf({ env: bindings, req }: Context<{ Bindings: Bindings }>): Promise<Caller> {
  const { env, exports, via, identify } = bindings;
  return { env, exports, principal: await identify(), via, origin: new URL(req.url).origin };
}

function serve(useCase: UseCase, prefix: string): void {
  const { route } = useCase;
  api.on(route.method, `${prefix}${route.path}`.replaceAll(/\{(\w+)\}/g, ":$1"), async (c) => {
    const caller = await callerOf(c);
    const { sandbox, ...params } = c.req.param() as Record<string, string>;
    const { result, ...init } = await invoke(caller, useCase, readInput(route, c.req.raw, params), sandbox);
    if (result instanceof Response) return result;
    return result === undefined ? new Response(null, init) : Response.json(result, init);
  });
}

for (const useCase of Object.values(paddockUseCases)) serve(useCase, "");
for (const useCase of Object.values(sandboxUseCases)) serve(useCase, SANDBOX_PATH);

api.all("*", async (c) => {
  if (c.req.path.startsWith("/v1")) await c.env.identify();
  throw new PaddockError(
    "not_found",
    `There is no route ${c.req.method} ${c.req.path.slice(0, 200)}. /openapi.json lists them.`,
  );
});

api.onError((error, c) => {
  const response = explain(error, "http").toResponse();
  if (response.status === 401) response.headers.set("www-authenticate", challengeFor(c.req.raw));
  return response;
});
