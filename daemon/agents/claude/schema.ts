import { dereference, type Schema } from "@cfworker/json-schema";
import type { JsonSchema } from "../../../src/protocol/sessions/turn.ts";

const DRAFT_7 = new Set(
  `$defs $id $ref definitions title description default examples type enum const allOf anyOf oneOf not if then else
   properties patternProperties additionalProperties propertyNames required minProperties maxProperties
   items contains minItems maxItems uniqueItems format pattern minLength maxLength
   minimum maximum exclusiveMinimum exclusiveMaximum multipleOf`.split(/\s+/),
);

/** Claude Code will not start with a keyword that it does not know. The answer is still held to the whole schema. */
export function withKnownKeywords(schema: JsonSchema): JsonSchema {
  const copy = structuredClone(schema);
  for (const part of Object.values(dereference(copy as Schema))) {
    if (typeof part === "boolean") continue;
    // Beside `prefixItems`, `items` describes only what follows the prefix.
    if (part.prefixItems) delete part.items;
    for (const keyword of Object.keys(part)) if (!DRAFT_7.has(keyword)) delete part[keyword];
  }
  return copy;
}
