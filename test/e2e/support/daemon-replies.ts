import * as z from "zod";
import { daemonCalls } from "../../../src/protocol/daemon/routes.ts";

const LONG_TEXT_CHARS = 300_000;
/** One for each pattern that a reply's text must match. */
const TEXTS = ["/workspace", "a".repeat(40), "2026-01-01T00:00:00.000Z", "AAAA"];

/** A value that a JSON Schema takes: with as little as it may have, or with every field, and each large. */
function sample(schema, large, root = schema) {
  if (schema.$ref) return sample(root.$defs[schema.$ref.split("/").at(-1)], large, root);
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices) return sample(choices.filter(({ type }) => type !== "null").at(large ? -1 : 0), large, root);
  if (schema.enum || "const" in schema) return schema.enum?.at(large ? -1 : 0) ?? schema.const;
  const [type] = [schema.type].flat();
  if (schema.prefixItems) return schema.prefixItems.map((item) => sample(item, large, root));
  if (type === "array")
    return Array(Math.max(schema.minItems ?? 0, Number(large))).fill(sample(schema.items, large, root));
  if (type === "integer" || type === "number")
    return large ? (schema.maximum ?? 2 ** 53) : Math.max(schema.minimum ?? 0, 0);
  if (type === "boolean") return large;
  if (type === "string") {
    const texts = ["A".repeat(large ? Math.min(schema.maxLength ?? LONG_TEXT_CHARS, LONG_TEXT_CHARS) : 0), ...TEXTS];
    const fits = (text) => text.length >= (schema.minLength ?? 0) && new RegExp(schema.pattern ?? "").test(text);
    // A workspace path is checked by code, which leaves no mark on the schema.
    return schema.pattern || schema.maxLength ? texts.find(fits) : `/workspace${large ? `/${texts[0]}` : ""}`;
  }
  if (type !== "object") return null;
  const fields =
    schema.properties ??
    Object.fromEntries((schema.propertyNames?.enum ?? []).map((key) => [key, schema.additionalProperties]));
  const wanted = Object.entries(fields).filter(([field]) => large || schema.required?.includes(field));
  return Object.fromEntries(wanted.map(([field, inner]) => [field, sample(inner, large, root)]));
}

/** For each of the daemon's calls, a reply that has the right shape and was made up. */
export function madeUpReplies({ large }) {
  const replyTo = ({ reply }) => sample(z.toJSONSchema(reply, { io: "input", unrepresentable: "any" }), large);
  return Object.fromEntries(Object.entries(daemonCalls).map(([name, route]) => [name, replyTo(route)]));
}
