import { existsSync, globSync, readFileSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { run } from "../../scripts/local/shell.ts";

const pages = globSync(["*.md", "docs/*.md"]).map((path) => ({ path, text: readFileSync(path, "utf8") }));

/** What a sample may use without saying where it comes from. */
const GIVEN = `
  declare const paddock: import("paddock-sandbox").PaddockClient;
  declare const sandbox: import("paddock-sandbox").SandboxClient;
  declare const env: { PADDOCK: import("paddock-sandbox").PaddockRpc };
  declare const session: string, name: string, base64: string, edited: string;
  declare const join: typeof import("node:path").join, randomUUID: () => string;
  type Adapter = import("../../daemon/agents/adapter.ts").Adapter;
  declare const MyAgent: new (...given: unknown[]) => Awaited<ReturnType<Adapter["start"]>>;`;

test("every TypeScript sample in the docs type-checks", async () => {
  const folder = ".wrangler/doc-samples";
  await rm(folder, { recursive: true, force: true });
  await mkdir(folder, { recursive: true });
  const samples = pages.flatMap(({ path, text }) =>
    Array.from(text.matchAll(/^```ts\n(.*?)^```/gms), ([, code], index) => [
      `${path.replaceAll("/", "-")}-${index + 1}.ts`,
      code,
    ]),
  );
  for (const [name, code] of samples) await writeFile(join(folder, name), `${code}\nexport {};\n`);
  await writeFile(join(folder, "given.d.ts"), GIVEN);
  await writeFile(join(folder, "tsconfig.json"), JSON.stringify({ extends: "../../tsconfig.json", include: ["*.ts"] }));

  expect(samples.length).toBeGreaterThan(3);
  expect(await run(["node_modules/.bin/tsc", "--project", folder])).toBe("");
});

test("every link between the docs leads to a file, and to a heading in it", () => {
  const headingsOf = (path) =>
    Array.from(readFileSync(path, "utf8").matchAll(/^#+ (.*)$/gm), ([, title]) =>
      title
        .toLowerCase()
        .replaceAll(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = pages.flatMap(({ path, text }) =>
    Array.from(text.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g))
      .filter(([, file, heading]) => {
        const target = file ? join(dirname(path), file) : path;
        return !existsSync(target) || (heading && !headingsOf(target).includes(heading));
      })
      .map(([link]) => `${path}: ${link}`),
  );
  expect(broken).toEqual([]);
});
