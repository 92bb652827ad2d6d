import type { AddedAgent } from "../../../../src/protocol/added-agent.ts";
import { PLACEHOLDER_KEY } from "../../../../src/protocol/providers.ts";
import type { AcpCli } from "../cli.ts";

const PLACEHOLDERS = /\{(baseUrl|origin|key|model|format|home|port)\}/g;

/** A CLI that the deployment has described in a row. */
export function addedCli({ command, env, files, history, instructionsFile }: AddedAgent): AcpCli {
  return {
    launch(context) {
      const values: Record<string, unknown> = { ...context, key: PLACEHOLDER_KEY };
      const filled = <T>(template: T): T =>
        JSON.parse(JSON.stringify(template), (_, value) =>
          typeof value === "string" ? value.replaceAll(PLACEHOLDERS, (_, name) => String(values[name])) : value,
        );
      return {
        argv: filled(command),
        env: filled(env),
        files: { ...filled(files), ...(instructionsFile && { [instructionsFile]: context.instructions }) },
        history: { folder: history },
        preamble: instructionsFile ? undefined : context.instructions,
      };
    },
  };
}
