import { OpenAPIHono, type RouteConfig } from "@hono/zod-openapi";
import * as z from "zod";
import { paddockUseCases, sandboxUseCases } from "../../operations/index.ts";
import type { UseCase } from "../../operations/operation.ts";
import { errorBody } from "../../protocol/errors.ts";
import { headerFields, pathFields, type Route, SANDBOX_PATH, takesBytes, takesJson } from "../../protocol/route.ts";

type Shape = Record<string, z.ZodType>;

const BYTES = { "application/octet-stream": { schema: { type: "string", format: "binary" } } } as const;

/** The reference's sections, in order, by the first word of a path. What fits no other is about sandboxes. */
const TOPICS = {
  Sandboxes: [],
  Commands: ["exec", "processes", "ports"],
  Files: ["files"],
  Agents: ["agents", "sessions"],
  Repositories: ["checkouts", "install", "diff", "git"],
  Checkpoints: ["checkpoints", "rollback", "snapshots"],
  Terminals: ["terminals"],
  Previews: ["previews"],
  Egress: ["egress-rules", "audit"],
  Access: ["me", "tokens", "owners"],
};

let document: object | undefined;

export function openApiDocument(): object {
  document ??= generate();
  return document;
}

function generate(): object {
  const app = new OpenAPIHono();
  const { openAPIRegistry: registry } = app;
  registry.registerComponent("securitySchemes", "token", { type: "http", scheme: "bearer" });
  for (const useCase of Object.values(paddockUseCases)) registry.registerPath(describe(useCase, ""));
  for (const useCase of Object.values(sandboxUseCases)) registry.registerPath(describe(useCase, SANDBOX_PATH));
  return app.getOpenAPI31Document({
    openapi: "3.1.0",
    info: { title: "Paddock", version: "1" },
    tags: Object.keys(TOPICS).map((name) => ({ name })),
    security: [{ token: [] }],
  });
}

function describe({ name, route, operation }: UseCase, prefix: string): RouteConfig {
  const path = `${prefix}${route.path}`;
  const rest: Shape = { ...route.input.shape };
  const take = (field: string, otherwise: z.ZodType): z.ZodType => {
    const schema = rest[field] ?? otherwise;
    delete rest[field];
    return schema;
  };
  const params = pathFields(path).map((field) => [field, take(field, z.string().describe("An id or a name."))]);
  const headers = Object.entries(headerFields(route)).map(([field, header]) => [
    header,
    take(field, z.string().optional()),
  ]);
  if (takesBytes(route)) delete rest.body;
  const fields = z.strictObject(rest);
  return {
    operationId: name,
    method: route.method.toLowerCase() as RouteConfig["method"],
    path,
    tags: [topicOf(path)],
    summary: route.summary,
    description: `Needs the scope \`${operation.scope}\`.`,
    request: {
      params: z.object(Object.fromEntries(params)),
      headers: z.object(Object.fromEntries(headers)),
      ...(takesJson(route) ? { body: { content: json(fields) } } : { query: fields }),
      ...(takesBytes(route) && { body: { content: BYTES } }),
    },
    responses: { ...success(route), default: { description: "An error", content: json(errorBody) } },
  };
}

function topicOf(path: string): string {
  const [, , word = ""] = path.replace(SANDBOX_PATH, "/v1").split("/");
  return Object.entries<string[]>(TOPICS).find(([, words]) => words.includes(word))?.[0] ?? "Sandboxes";
}

function success({
  reply,
  output,
  status = 200 as number,
}: Omit<Route, "status"> & { status?: number }): RouteConfig["responses"] {
  if (reply === "socket") return { 101: { description: "A WebSocket" } };
  if (reply === "bytes") return { 200: { description: "The bytes", content: BYTES } };
  if (reply === "events")
    return { 200: { description: "Server-sent events", content: { "text/event-stream": { schema: output } } } };
  if (output.def.type === "void") return { 204: { description: "Done" } };
  return { [status]: { description: "The result", content: json(output) } };
}

function json(schema: z.ZodType): Record<string, { schema: z.ZodType }> {
  return { "application/json": { schema } };
}
