import { OpenAPIHono, type RouteConfig } from "@hono/zod-openapi";
import * as z from "zod";
import { paddockUseCases, sandboxUseCases } from "../../operations/index.ts";
import type { UseCase } from "../../operations/operation.ts";
import { TOPICS, topicOf } from "../../protocol/api/topics.ts";
import { errorBody } from "../../protocol/errors.ts";
import { headerFields, pathFields, type Route, SANDBOX_PATH, takesBytes, takesJson } from "../../protocol/route.ts";
import { codeSamples } from "./code-samples.ts";
import { examples } from "./examples.ts";

type Shape = Record<string, z.ZodType>;

const BYTES = { "application/octet-stream": { schema: { type: "string", format: "binary" } } } as const;

const INTRODUCTION = `Sandboxes for coding agents. [Open the console](/).

Send \`Authorization: Bearer <token>\` with every call. Each operation's name is also its method in the typed client and over RPC.
The calls below begin from these lines, and their other variables name what they act on.

\`\`\`sh
PADDOCK_URL=<origin>
PADDOCK_TOKEN='<token>'
SANDBOX='<id or name>'
\`\`\`

\`\`\`ts
import { createClient } from "paddock-sandbox";

const paddock = createClient({ url: "<origin>", token: "<token>" });
const sandbox = paddock.sandbox("<id or name>");
\`\`\``;

let document: { info: object } | undefined;

/** `origin` is where the caller reached the API. */
export function openApiDocument(origin: string): object {
  document ??= generate();
  const description = INTRODUCTION.replaceAll("<origin>", () => origin);
  return { ...document, info: { ...document.info, description }, servers: [{ url: origin }] };
}

function generate(): { info: object } {
  const app = new OpenAPIHono();
  const { openAPIRegistry: registry } = app;
  registry.registerComponent("securitySchemes", "token", { type: "http", scheme: "bearer" });
  for (const useCase of Object.values(paddockUseCases)) registry.registerPath(describeRoute(useCase, ""));
  for (const useCase of Object.values(sandboxUseCases)) registry.registerPath(describeRoute(useCase, SANDBOX_PATH));
  return app.getOpenAPI31Document({
    openapi: "3.1.0",
    info: {
      title: "Paddock",
      version: "1",
      license: { name: "Apache-2.0", url: "https://www.apache.org/licenses/LICENSE-2.0" },
    },
    tags: Object.entries(TOPICS).map(([name, { description }]) => ({ name, description })),
    security: [{ token: [] }],
  });
}

function describeRoute({ name, route, operation }: UseCase, prefix: string): RouteConfig {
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
  // Programs that show the document make the summary a heading, so it gets only the first sentence.
  const [summary = "", ...details] = route.summary.split(". ");
  return {
    // A session's background jobs are listed by a method of the same name as the owner's tasks.
    operationId: !prefix && name in sandboxUseCases ? name.replace("list", "listAll") : name,
    method: route.method.toLowerCase() as RouteConfig["method"],
    path,
    tags: [topicOf(path)],
    summary,
    description: `${details.map((sentence) => `${sentence}. `).join("")}\`${name}\` needs the role \`${operation.role}\` and the scope \`${operation.scope}\`.`,
    "x-codeSamples": codeSamples({ name, route: { ...route, path }, input: examples[name]?.request ?? {} }),
    request: {
      params: z.object(Object.fromEntries(params)),
      headers: z.object(Object.fromEntries(headers)),
      ...(takesJson(route) ? { body: { content: json(fields, examples[name]?.request) } } : { query: fields }),
      ...(takesBytes(route) && { body: { content: BYTES } }),
    },
    responses: {
      ...successResponse(route, examples[name]?.reply),
      "4XX": { description: "The call was refused. The error's `code` says why", content: json(errorBody) },
      default: { description: "The call failed", content: json(errorBody) },
    },
  };
}

function successResponse(
  { reply, output, status = 200 as number }: Omit<Route, "status"> & { status?: number },
  example: unknown,
): RouteConfig["responses"] {
  if (reply === "socket") return { 101: { description: "A WebSocket" } };
  if (reply === "bytes") return { 200: { description: "The bytes", content: BYTES } };
  if (reply === "events")
    return { 200: { description: "Server-sent events", content: { "text/event-stream": { schema: output } } } };
  if (output.def.type === "void") return { 204: { description: "Done" } };
  return { [status]: { description: "The result", content: json(output, example) } };
}

function json(schema: z.ZodType, example?: unknown): Record<string, { schema: z.ZodType; example?: unknown }> {
  return { "application/json": { schema, example } };
}
