import type * as z from "zod";

/** Undefined unless the line is JSON of this shape. The agent can write anything to its conversation file. */
export function parseLine<Schema extends z.ZodType>(line: string, schema: Schema): z.output<Schema> | undefined {
  try {
    return schema.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}
