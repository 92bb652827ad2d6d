import { mkdir, readFile, writeFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { run } from "../../../scripts/local/shell.ts";
import { paddockRoutes, sandboxRoutes } from "../../../src/protocol/api/index.ts";

const GENERIC = ["Page", "InputOf", "ResultOf"];

async function exportedTypes() {
  const [index, results] = await Promise.all(
    ["index", "results"].map((name) => readFile(`src/client/${name}.ts`, "utf8")),
  );
  const listed = Array.from(index.matchAll(/^export type \{([^}]*)\}/gm), ([, names]) => names.match(/\w+/g));
  const derived = Array.from(results.matchAll(/^export type (\w+)/gm), ([, name]) => name);
  return [...listed.flat(), ...derived].filter((name) => !GENERIC.includes(name));
}

test("the package exports a type for what each call returns, or for the items of its list or stream", async () => {
  const named = (await exportedTypes()).map((name) => `Same<T, paddock.${name}>`);
  const checks = Object.entries({ PaddockClient: paddockRoutes, SandboxClient: sandboxRoutes }).flatMap(
    ([client, routes]) =>
      Object.keys(routes).map(
        (name) => `"${name}" satisfies Check<Awaited<ReturnType<paddock.${client}["${name}"]>>>;`,
      ),
  );
  const source = `
    import type * as paddock from "paddock-sandbox";
    type Same<A, B> = [A, B, keyof A, keyof B] extends [B, A, keyof B, keyof A] ? string : never;
    type Named<T> = Same<T, void> | Same<T, undefined> | Same<T, string> | Same<T, Response> | ${named.join(" | ")};
    type Item<T> = T extends AsyncGenerator<infer Event> ? Event : T extends { items: (infer Each)[] } ? Each : T;
    type Check<T> = Named<T> | (keyof T extends "items" | "cursor" | keyof AsyncGenerator ? Named<Item<T>> : never);
    ${checks.join("\n")}`;
  const folder = ".wrangler/exported-types";
  await mkdir(folder, { recursive: true });
  await writeFile(`${folder}/check.ts`, source);
  await writeFile(`${folder}/tsconfig.json`, JSON.stringify({ extends: "../../tsconfig.json", include: ["*.ts"] }));
  expect(await run(["node_modules/.bin/tsc", "--project", folder])).toBe("");
});
