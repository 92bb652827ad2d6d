import { paddockRoutes, sandboxRoutes } from "../../src/protocol/api/index.ts";
import { TOPICS, topicOf } from "../../src/protocol/api/topics.ts";
import type { Routes } from "../../src/protocol/route.ts";
import { table } from "./table.ts";

function rowsOf(routes: Routes, handle: string, prefix: string, topic: string): string[][] {
  return Object.entries(routes)
    .filter(([, { path }]) => topicOf(prefix ? `/v1${path}` : path) === topic)
    .map(([name, { method, path, summary }]) => [
      `\`${method} ${prefix}${path}\``,
      `\`${handle}.${name}\``,
      summary.replace(/\. .*|\.$/s, ""),
    ]);
}

export function apiPage(): string {
  const sections = Object.entries(TOPICS).map(([topic, { description }]) => {
    const rows = [...rowsOf(paddockRoutes, "paddock", "", topic), ...rowsOf(sandboxRoutes, "sandbox", "S", topic)];
    return `## ${topic}\n\n${description}\n\n${table(["Route", "Method", "What it does"], rows)}`;
  });
  return `# API routes

\`\`\`sh
curl "$PADDOCK_URL/v1/tasks" -H "Authorization: Bearer $PADDOCK_TOKEN"
\`\`\`

Each route is also a method of the [typed client](client.md), and of a service binding. \`S\` stands for \`/v1/sandboxes/{id or name}\`, whose methods are on
\`paddock.sandbox(name)\`. A running Paddock has every field of every route at \`/docs\`, with the role that it needs and a call to copy. The same is at \`/openapi.json\`.

${sections.join("\n\n")}`;
}
