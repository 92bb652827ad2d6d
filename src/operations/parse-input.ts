import * as z from "zod";
import { limits } from "../protocol/limits/index.ts";
import type { Route } from "../protocol/route.ts";
import { validate } from "../protocol/validate.ts";
import { RequestSize } from "./request-size.ts";

/** In a request with more values, only the first fault is looked for, as describing each would take much memory. */
const FULLY_EXPLAINED_VALUES = 1000;

const keyed = z.looseObject({ idempotencyKey: z.string().min(1).max(limits.nameChars).optional() });

/** A call's input, and apart from it the key that makes it safe to repeat. */
export function parseCall(
  route: Route,
  input: unknown,
): { valid: Record<string, unknown>; idempotencyKey?: string | undefined } {
  if (!route.idempotent) return { valid: parseInput(route.input, input) };
  const { idempotencyKey, ...fields } = parseInput(keyed, input);
  return { valid: parseInput(route.input, fields), idempotencyKey };
}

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
