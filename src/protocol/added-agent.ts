import * as z from "zod";
import { env, systemText } from "./fields.ts";
import { providerName, wireFormat } from "./providers.ts";

const homePath = systemText.refine(
  (path) => path.split("/").every((part) => !["", ".", ".."].includes(part)),
  "must be a plain path under the agent's home, such as .mine/sessions",
);

/**
 * An agent that a deployment adds, which speaks the Agent Client Protocol on its standard streams. In `command`, `env`
 * and `files`, `{baseUrl}`, `{origin}`, `{key}`, `{model}`, `{format}`, `{home}` and `{port}` are filled in.
 */
export const addedAgent = z.strictObject({
  command: z.array(systemText).min(1),
  formats: z.tuple([wireFormat], wireFormat),
  /** Tried first. By default, the provider whose own format is its first. */
  provider: providerName.optional(),
  env: env.default({}),
  /** Written before it starts. A value that is not text is written as JSON. */
  files: z.record(homePath, z.json()).default({}),
  /** The folder in which it keeps its sessions. */
  history: homePath,
  /** Where it reads its user's instructions. Without one, they go in front of each process's first prompt. */
  instructionsFile: homePath.optional(),
  capabilities: z
    .strictObject({
      approvals: z.boolean().default(false),
      images: z.boolean().default(false),
      mcpServers: z.boolean().default(true),
    })
    .prefault({}),
});
export type AddedAgent = z.output<typeof addedAgent>;
