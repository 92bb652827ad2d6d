import { PaddockError } from "../protocol/errors.ts";
import { pathFields, type RouteOutline } from "../protocol/route.ts";

export interface WireRequest {
  readonly url: URL;
  readonly init: Omit<RequestInit, "headers"> & { readonly headers: Record<string, string> };
}

/** Spreads a route's input over the parts of an HTTP request. */
export function toRequest(baseUrl: string, route: RouteOutline, input: Record<string, unknown>): WireRequest {
  const inPath = pathFields(route.path);
  const filled = route.path.replaceAll(/\{(\w+)\}/g, (_, field) => pathSegment(field, input[field]));
  const url = new URL(`${baseUrl.replace(/\/+$/, "")}${filled}`);
  const headers: Record<string, string> = {};
  const json: Record<string, unknown> = {};
  for (const [field, value] of Object.entries(input)) {
    if (value === undefined || inPath.includes(field) || (field === "body" && route.body === "bytes")) continue;
    const header = route.headers[field];
    if (header) headers[header] = headerValue(field, value);
    else if (route.body === "json") json[field] = value;
    else for (const item of [value].flat()) url.searchParams.append(field, String(item));
  }
  if (route.body === "json") headers["content-type"] = "application/json";
  const bodies = {
    json: { body: JSON.stringify(json) },
    bytes: { body: input.body as ReadableStream, duplex: "half" as const },
    none: {},
  };
  return { url, init: { method: route.method, headers, ...bodies[route.body] } };
}

function headerValue(field: string, value: unknown): string {
  const text = String(value).trim();
  if (/[^\t -~\x80-\xff]/.test(text))
    throw new PaddockError("invalid_argument", `${field}: must be one line of ASCII.`);
  return text;
}

/** A URL drops an empty segment, `.` and `..`. So deleting the session `..` would delete its sandbox. */
function pathSegment(field: string, value: unknown): string {
  const text = String(value ?? "");
  if (/^\.{0,2}$/.test(text)) throw new PaddockError("invalid_argument", `${field}: may not be empty, "." or "..".`);
  return encodeURIComponent(text);
}
