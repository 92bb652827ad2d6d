import { execFile } from "node:child_process";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { createClient } from "../../../src/client/client.ts";
import { codeSamples } from "../../../src/edge/http/code-samples.ts";
import { examples } from "../../../src/edge/http/examples.ts";
import { paddockRoutes, sandboxRoutes } from "../../../src/protocol/api/index.ts";
import { pathFields, SANDBOX_PATH, takesBytes } from "../../../src/protocol/route.ts";
import { listen } from "../files/support.ts";

const calls = [
  ...Object.entries(paddockRoutes),
  ...Object.entries(sandboxRoutes).map(([name, route]) => [name, { ...route, path: SANDBOX_PATH + route.path }]),
].map(([name, route]) => ({ name, route, input: examples[name]?.request ?? {} }));

test("every operation's sample has an input that the operation takes", () => {
  const refused = calls.flatMap(({ name, route, input }) => {
    const supplied = [...pathFields(route.path), ...(takesBytes(route) ? ["body"] : [])];
    const ids = Object.fromEntries(
      supplied.filter((field) => field in route.input.shape).map((field) => [field, "abc"]),
    );
    const issues = route.input.safeParse({ ...ids, ...input }).error?.issues ?? [];
    return issues.filter(({ path }) => !supplied.includes(path[0])).map(({ message }) => `${name}: ${message}`);
  });
  expect(refused).toEqual([]);
});

test("the curl and the TypeScript of each operation both run, and send the same request", {
  timeout: 60_000,
}, async () => {
  const heard = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    heard.push({ method, url, token: headers.authorization, type: headers["content-type"], body: await text(request) });
    response.end("{}");
  });
  const url = await listen(server);
  onTestFinished(() => server.close().closeAllConnections());
  // The client would open these again for as long as the server ends them.
  const plain = calls.filter(({ route }) => route.reply !== "socket" && route.reply !== "events");
  const fields = [...new Set(plain.flatMap(({ route }) => pathFields(route.path)))];

  const env = { PATH: process.env.PATH, PADDOCK_URL: url, PADDOCK_TOKEN: "token" };
  for (const field of fields) env[field.toUpperCase()] = "abc";
  const script = plain.map(
    (call) => `${takesBytes(call.route) ? "FILE=/dev/null" : "FILE=abc"}\n${codeSamples(call)[0].source}`,
  );
  await promisify(execFile)("bash", ["-euc", script.join("\n")], { env });
  const byCurl = heard.splice(0);

  const paddock = createClient({ url, token: "token" });
  const given = {
    ...Object.fromEntries(fields.map((field) => [field, "abc"])),
    paddock,
    sandbox: paddock.sandbox("abc"),
    body: new Uint8Array(),
  };
  for (const call of plain)
    await new Function(...Object.keys(given), `return (async () => { ${codeSamples(call)[1].source} })()`)(
      ...Object.values(given),
    );
  expect(byCurl).toHaveLength(plain.length);
  expect(byCurl).toEqual(heard);
});
