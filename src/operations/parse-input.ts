import type * as z from "zod";
import { validate } from "../protocol/validate.ts";
import { RequestSize } from "./request-size.ts";

/** In a request with more values, only the first fault is looked for, as describing each would take much memory. */
const FULLY_EXPLAINED_VALUES = 1000;

/** Bounds and validates a caller's input, whichever edge it came by. */
export function parseInput<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const size = new RequestSize();
  const present = withoutUndefined(input, size);
  return validate(schema, present, { abortEarly: size.values > FULLY_EXPLAINED_VALUES });
}

/** Over RPC a field can be `undefined`, which must mean what leaving it out of JSON does. */
function withoutUndefined(value: unknown, size: RequestSize): unknown {
  size.value();
  if (!Array.isArray(value) && !isPlainObject(value)) return value;
  size.enter();
  const copy = Array.isArray(value)
    ? Array.from(value, (item) => withoutUndefined(item, size))
    : copyFields(value, size);
  size.leave();
  return copy;
}

function copyFields(object: Record<string, unknown>, size: RequestSize): object {
  const entries: [string, unknown][] = [];
  for (const field of Object.keys(object)) {
    size.field();
    if (object[field] !== undefined) entries.push([field, withoutUndefined(object[field], size)]);
  }
  return Object.fromEntries(entries);
}

function isPlainObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}
