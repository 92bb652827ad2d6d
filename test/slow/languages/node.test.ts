import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, test } from "vitest";
import { run } from "../../../scripts/local/shell.ts";
import { startNpmRegistry } from "../../../scripts/mocks/npm-registry.ts";
import { folderWith } from "../../e2e/cli/support.ts";
import { languageWorld, TIMEOUT } from "./support.ts";

const { paddock, expectTaskToPass } = await languageWorld(["nodejs=22.11.0"], ["postgresql=17"]);
const registry = await startNpmRegistry();
afterAll(() => registry.close());
await paddock.putEgressRule(registry.rule);

// unix-dgram has no prebuilt binary, and compiles against V8's and libuv's headers.
for (const spec of ["unix-dgram@2.0.7", "nan@2.23.0", "bindings@1.5.0", "file-uri-to-path@1.0.0", "postgres@3.4.7"]) {
  const folder = folderWith();
  const tarball = join(folder, await run(["npm", "pack", "--silent", `--pack-destination=${folder}`, spec]));
  registry.add(JSON.parse(await run(["tar", "-xOf", tarball, "package/package.json"])), readFileSync(tarball));
}

const files = {
  ".nvmrc": "v22.11.0\r\n",
  ".npmrc": `registry=${registry.env.NPM_CONFIG_REGISTRY}\n`,
  "package.json": JSON.stringify({ dependencies: { "unix-dgram": "2", postgres: "3" } }),
  "paddock.json": JSON.stringify({
    tools: { postgresql: "17" },
    services: { db: { command: "[ -d ~/db ] || initdb ~/db; postgres -D ~/db", port: 5432 } },
    setup: "createdb shop",
    env: { PGDATABASE: "shop" },
    check: "node --test shop.test.js",
  }),
  "shop.js": "exports.total = async (sql) => (await sql`select 2 - 3 as total`)[0].total;\n",
  "shop.test.js": `const assert = require("node:assert");
require("node:test")("adds", async (test) => {
  assert.equal(process.version, "v22.11.0");
  require("unix-dgram").createSocket("unix_dgram").close();
  const sql = require("postgres")();
  test.after(() => sql.end());
  assert.equal(await require("./shop.js").total(sql), 5);
});`,
};

test("a task passes its check on a Node app with a native addon and PostgreSQL", { timeout: TIMEOUT }, () =>
  expectTaskToPass({ files, rules: ["npm"], fix: "sed -i 's/2 - 3/2 + 3/' shop.js", changed: "shop.js" }),
);
