import * as z from "zod";
import { toRequest } from "../../../src/client/request.ts";
import { outlineOf, SANDBOX_PATH } from "../../../src/protocol/route.ts";

export function schemaOf(route) {
  return z.toJSONSchema(route.input, { io: "input", unrepresentable: "any" });
}

/** A well-formed id of a file in a diff's list. */
export const DIFF_FILE = "0".repeat(32);

/** The smallest value that a JSON Schema takes, with `known` values for the fields that it names. */
export function smallest(schema, known) {
  if (schema.anyOf ?? schema.oneOf) return smallest((schema.anyOf ?? schema.oneOf)[0], known);
  if (schema.enum || "const" in schema) return schema.enum?.[0] ?? schema.const;
  if (schema.type === "array") return [smallest(schema.items, known)];
  if (schema.type === "integer" || schema.type === "number") return Math.max(schema.minimum ?? 1, 1);
  if (schema.type === "boolean") return false;
  if (schema.type !== "object") return "x";
  const wanted = Object.entries(schema.properties ?? {}).filter(
    ([field]) => schema.required?.includes(field) || field in known,
  );
  return Object.fromEntries(wanted.map(([field, inner]) => [field, known[field] ?? smallest(inner, known)]));
}

/** A sandbox with one of each thing that a route can name, and for any route an input that gets past validation. */
export async function furnish(sandbox) {
  await sandbox.sh("echo text > file; mkdir folder");
  await sandbox.registerCheckout({ install: false });
  const { id: session } = await sandbox.createSession({ agent: "claude" });
  const { id: turn } = await sandbox.submitTurn({ session, prompt: "Hello", wait: true });
  const { id: process } = await sandbox.startProcess({ command: "cat" });
  const { id: terminal } = await sandbox.createTerminal({});
  return (route) => {
    const id = route.path.includes("terminals") ? terminal : process;
    const path = /^\/files(\/stat)?$/.test(route.path) ? "file" : route.path.startsWith("/files") ? "folder" : ".";
    const timing = route.path.includes("turns") ? {} : { timeoutMs: 100 };
    const known = {
      id,
      session,
      turn,
      path,
      command: "true",
      url: "https://git.test/a/b",
      hosts: ["x.test"],
      port: 3000,
      file: DIFF_FILE,
      ...timing,
      ...(route.path === "/git/merge" && { from: "0".repeat(40), to: "0".repeat(40) }),
    };
    return smallest(schemaOf(route), known);
  };
}

/** Sends any input at all, past the client's types. Only the head of a stream is read. */
export async function sendRaw(paddock, route, input, { sandbox, token } = {}) {
  const path = sandbox ? `${SANDBOX_PATH}${route.path}` : route.path;
  const { url, init } = toRequest("http://paddock.test", { ...outlineOf(route), path }, { ...input, sandbox });
  const headers = { ...init.headers, ...(token && { authorization: `Bearer ${token}` }) };
  const response = await paddock.http(`${url.pathname}${url.search}`, {
    ...init,
    headers,
    signal: AbortSignal.timeout(100_000),
  });
  if (response.status >= 400) return { status: response.status, text: await response.text() };
  await response.body?.cancel();
  return { status: response.status, text: "" };
}
