import * as z from "zod";
import { addedAgent } from "./added-agent.ts";
import { agentName } from "./agents.ts";
import { PaddockError } from "./errors.ts";
import { modelEndpoint } from "./providers.ts";
import { sessionSettings } from "./sessions/session.ts";
import { jsonSchema } from "./sessions/turn.ts";
import { validate } from "./validate.ts";

// `ContainerHarness`, which takes turns to the daemon, carries a prompt and nothing else. So a turn's settings travel as
// the prompt's first line, which is called the run header.
const MARK = "paddock-run/1 ";

const runHeader = sessionSettings.extend({
  agent: agentName,
  /** How to start the agent, if the deployment added it. */
  added: addedAgent.optional(),
  /** Where its model is. Only a CLI that is asked for its models may have none. */
  endpoint: modelEndpoint.optional(),
  schema: jsonSchema.optional(),
  /** What the agent is told of its sandbox. A change starts no new process, which would end the agent's background jobs. */
  note: z.string().optional(),
  browser: z.boolean().optional(),
  /** How many images were sent separately. They would not fit the row that the harness keeps a prompt in. */
  images: z.int().min(0),
});
export type RunHeader = z.infer<typeof runHeader>;

export function withRunHeader(header: RunHeader, prompt: string): string {
  return `${MARK}${JSON.stringify(header)}\n${prompt}`;
}

/** Only the first line is read, so a prompt that looks like a header is only text. Nothing has a default. */
export function splitRunHeader(input: string): { header: RunHeader; prompt: string } {
  const lineEnd = input.indexOf("\n");
  if (!input.startsWith(MARK) || lineEnd < 0) {
    throw new PaddockError("invalid_argument", `The turn was refused: it has no "${MARK.trim()}" run header.`);
  }
  try {
    const header = validate(runHeader, JSON.parse(input.slice(MARK.length, lineEnd)));
    return { header, prompt: input.slice(lineEnd + 1) };
  } catch (cause) {
    const fault = cause instanceof PaddockError ? cause.message : "it is not JSON";
    throw new PaddockError("invalid_argument", `The turn was refused for a bad run header: ${fault}.`, { cause });
  }
}
