import type * as z from "zod";
import { PaddockError } from "../../protocol/errors.ts";
import { limits } from "../../protocol/limits/index.ts";
import { headerFields, type Route, takesBytes, takesJson } from "../../protocol/route.ts";
import { readJson } from "../read-json.ts";

/** Gathers a route's input from the parts of a request. Validation is left to the operation. */
export async function readInput(route: Route, request: Request, params: Record<string, string>): Promise<unknown> {
  const fromText = (field: string, values: string[]): [string, unknown] => [
    field,
    asFieldType(route.input.shape[field], values),
  ];
  const query = new URL(request.url).searchParams;
  const fields = [
    ...[...new Set(query.keys())].map((field) => fromText(field, query.getAll(field))),
    ...Object.entries(params).map(([field, value]) => fromText(field, [value])),
    ...Object.entries(headerFields(route)).flatMap(([field, header]) => {
      const value = request.headers.get(header);
      return value === null ? [] : [fromText(field, [value])];
    }),
  ];
  if (takesBytes(route)) fields.push(["body", request.body ?? new Blob([]).stream()]);
  return { ...(takesJson(route) && (await readFields(route, request))), ...Object.fromEntries(fields) };
}

async function readFields(route: Route, request: Request): Promise<object> {
  const body = await readJson(request, route.largeBody ? limits.requestBytes : limits.smallRequestBytes);
  if (body === undefined) return {};
  if (typeof body === "object" && body !== null && !Array.isArray(body)) return body;
  throw new PaddockError("invalid_argument", "The body must be a JSON object.");
}

/** Turns text from a URL or a header into its field's type. Text that does not fit stays text, and validation refuses it. */
function asFieldType(schema: z.core.$ZodType | undefined, values: string[]): unknown {
  const definition = (schema as z.core.$ZodTypes | undefined)?._zod.def;
  if (definition && "innerType" in definition) return asFieldType(definition.innerType, values);
  if (definition?.type === "array") return values.map((value) => asFieldType(definition.element, [value]));
  const [value = ""] = values;
  if (values.length > 1) return values;
  if (definition?.type === "number" && /^-?\d+(\.\d+)?$/.test(value)) return Number(value);
  if (definition?.type === "boolean" && /^(true|false|1|0|)$/i.test(value)) return !/^(false|0)$/i.test(value);
  return value;
}
