import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { limits } from "../../src/protocol/limits/index.ts";
import { DAY_MS, HOUR_MS, KIB, MIB, MINUTE_MS, SECOND_MS } from "../../src/protocol/limits/units.ts";
import { projectRoot } from "../local/paths.ts";
import { table } from "./table.ts";

const SECTIONS = {
  core: "Requests, owners and sandboxes",
  people: "People and sign-in",
  oauth: "OAuth",
  tasks: "Tasks",
  webhooks: "Webhooks",
  automations: "GitHub and schedules",
  activity: "The trail and the policy",
  commands: "Commands, processes and terminals",
  files: "Files and previews",
  sessions: "Agent sessions",
  egress: "Egress",
  usage: "Usage and budgets",
  repository: "Repositories",
  environments: "Environments",
  "front-doors": "MCP and the console",
  operating: "The overview and exports",
};

const UNITS = {
  Bytes: { GiB: 1024 * MIB, MiB: MIB, KiB: KIB, bytes: 1 },
  Ms: { d: DAY_MS, h: HOUR_MS, min: MINUTE_MS, s: SECOND_MS, ms: 1 },
  Chars: { characters: 1 },
};

function show(name: string, value: number): string {
  const units = Object.entries(UNITS).find(([suffix]) => name.endsWith(suffix))?.[1] ?? {};
  const [unit = "", size = 1] = Object.entries<number>(units).find(([, each]) => value % each === 0) ?? [];
  return `${(value / size).toLocaleString("en")} ${unit}`.trim();
}

async function section([file, title]: [string, string]): Promise<string> {
  const source = await readFile(join(projectRoot, `src/protocol/limits/${file}.ts`), "utf8");
  const rows = Array.from(source.matchAll(/^ +\/\*\*(.*?)\*\/\s+(\w+):/gms), ([, comment = "", name = ""]) => {
    const text = comment.replaceAll(/\s*\n\s*\*?\s*/g, " ").trim();
    return [text, show(name, limits[name as keyof typeof limits]), `\`${name}\``];
  });
  return `## ${title}\n\n${table(["What", "Limit", "Name"], rows)}`;
}

export async function limitsPage(): Promise<string> {
  const sections = await Promise.all(Object.entries(SECTIONS).map(section));
  return `# Limits

Input past a limit is refused with \`too_large\`, \`limit_exceeded\` or \`invalid_argument\`, and the message names the limit.
Each value is in \`src/protocol/limits/\`, under the name in the last column.

${sections.join("\n\n")}`;
}
