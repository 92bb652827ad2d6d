import { env, exports } from "cloudflare:workers";
import { expect, test } from "vitest";
import worker from "../../src/index.ts";
import { paddockUseCases, sandboxUseCases } from "../../src/operations/index.ts";
import { parseInput } from "../../src/operations/parse-input.ts";
import { sandboxRoutes } from "../../src/protocol/api/index.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import { takesJson } from "../../src/protocol/route.ts";
import { ADMIN, call } from "./support/api.ts";

const jsonRoutes = (useCases, prefix) =>
  Object.values(useCases)
    .filter(({ route }) => takesJson(route))
    .map(({ name, route }) => ({ ...route, name, path: prefix + route.path.replaceAll(/\{\w+\}/g, "x") }));
const ROUTES = [
  ...jsonRoutes(paddockUseCases, ""),
  ...jsonRoutes(sandboxUseCases, "/v1/sandboxes/x"),
  { name: "mcp", method: "POST", path: "/mcp", largeBody: true },
];

function send({ method, path }, body, headers = {}) {
  const all = { authorization: `Bearer ${ADMIN}`, "content-type": "application/json", ...headers };
  return worker.fetch(new Request(`http://paddock.test${path}`, { method, headers: all, body }), env, { exports });
}

// None of these is whole JSON, so a route that got as far as parsing would answer 400.
test.for([
  ["fields", `{"env": {${'"A":"\\"[",'.repeat(limits.requestFields)}`],
  ["nests", `{"env": ${"[".repeat(limits.requestDepth)}`],
  ["values", `{"argv": [${"0,".repeat(limits.requestValues)}`],
  ["values", `{"argv": [${"[[[[[[[[[]]]]]]]]],".repeat(limits.requestValues / 10)}`],
])("every JSON route refuses a request for its %s before it parses any of it", async ([cause, body]) => {
  for (const route of ROUTES) {
    const reply = await send(route, body);
    expect([route.name, reply.status, await reply.text()]).toEqual([route.name, 413, expect.stringContaining(cause)]);
  }
});

test("only a route that carries stdin or images takes a large body", async () => {
  for (const route of ROUTES) {
    const large = route.name === "mcp" || ["stdin", "images"].some((field) => field in route.input.shape);
    const text = await (await send(route, "{}", { "content-length": String(limits.requestBytes + 1) })).text();
    expect(text, route.name).toContain(`limit of ${large ? limits.requestBytes : limits.smallRequestBytes} bytes`);
  }
});

test("the refusal does not wait for the end of the body", async () => {
  const start = new TextEncoder().encode(" ".repeat(limits.smallRequestBytes + 1));
  const endless = new ReadableStream({ start: (source) => source.enqueue(start) });
  const route = ROUTES.find(({ largeBody }) => !largeBody);
  expect((await send(route, endless)).status).toBe(413);
});

test("the largest inputs that the other limits allow still get through", async () => {
  const [first, other] = ["ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_", "0123456789"];
  const longer = (names) => names.flatMap((name) => Array.from(first + other, (letter) => name + letter));
  const variables = {};
  let bytes = -1;
  for (const name of [...first, ...longer([...first]), ...longer(longer([...first]).slice(0, 200))]) {
    bytes += name.length + 2;
    if (bytes <= limits.envBytes) variables[name] = "";
  }
  const requests = {
    exec: {
      env: variables,
      argv: Array(limits.commandBytes + 1).fill(""),
      stdin: '{[,:"\\'.repeat(limits.stdinBytes / 8),
    },
    terminals: { env: { A: "\u0001".repeat(limits.envBytes - 2) }, command: "\u0001".repeat(limits.commandBytes) },
  };
  for (const [path, body] of Object.entries(requests)) {
    expect((await call(ADMIN, "POST", `/v1/sandboxes/none/${path}`, body)).code).toBe("not_found");
  }
  expect(parseInput(sandboxRoutes.exec.input, requests.exec).argv).toHaveLength(limits.commandBytes + 1);
});

test("input that comes by RPC has the same bounds, and a long list is read only to its first fault", () => {
  const parse = (input) => () => parseInput(sandboxRoutes.exec.input, input);
  expect(parse({ argv: Array(limits.requestValues) })).toThrow(/values/);
  expect(parse({ env: { ...Array(limits.requestFields).fill("") } })).toThrow(/fields/);
  for (const bad of [1, "\0"]) expect(parse({ argv: Array(50_000).fill(bad) })).toThrow(/^argv\.0: [^;]+$/);
});
