import { runInNewContext } from "node:vm";
import { type Schema, Validator } from "@cfworker/json-schema";
import type { TurnOutcome } from "../../src/protocol/daemon/agents.ts";
import { messageOf } from "../../src/protocol/errors.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import type { JsonSchema } from "../../src/protocol/sessions/turn.ts";
import { nestsTooDeeply } from "./clip.ts";

/**
 * No CLI can be trusted to have checked an answer, or to have one. It is checked here and not
 * in the Worker because a schema's patterns can take for ever, and here they can be stopped.
 */
export function checkAnswer(schema: JsonSchema, given = ""): TurnOutcome {
  const json = given.trim().replace(/^```(?:json)?\n(.*)\n```$/s, "$1");
  const fault = faultIn(json, schema);
  if (fault === undefined) return { status: "done", answer: json };
  return { status: "failed", code: "invalid_answer", reason: `The agent's answer does not fit the schema: ${fault}` };
}

function faultIn(json: string, schema: JsonSchema): string | undefined {
  if (Buffer.byteLength(json) > limits.agentMessageBytes) return `it is over ${limits.agentMessageBytes} bytes.`;
  try {
    const answer: unknown = JSON.parse(json);
    if (nestsTooDeeply(answer)) return `it nests more than ${limits.requestDepth} levels deep.`;
    const check = (): string | undefined => {
      const { valid, errors } = new Validator(structuredClone(schema) as Schema, "2020-12").validate(answer);
      return valid ? undefined : errors.map(({ instanceLocation, error }) => `${instanceLocation}: ${error}`).join(" ");
    };
    return runInNewContext("check()", { check }, { timeout: limits.answerCheckMs });
  } catch (error) {
    return error instanceof SyntaxError ? "it gave none as JSON." : `it could not be checked (${messageOf(error)}).`;
  }
}
