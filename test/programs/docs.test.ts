import { existsSync, globSync, readFileSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { run } from "../../scripts/local/shell.ts";
import { createCli } from "../../src/cli/program.ts";

const pages = globSync(["*.md", "docs/**/*.md"]).map((path) => ({ path, text: readFileSync(path, "utf8") }));

/** What a sample may use without saying where it comes from. */
const GIVEN = `
  declare const paddock: import("paddock-sandbox").PaddockClient;
  declare const sandbox: import("paddock-sandbox").SandboxClient;
  declare const env: { PADDOCK: import("paddock-sandbox").PaddockRpc };
  declare const ctx: { exports: { Paddock(options: { props: object }): import("paddock-sandbox").OwnerRpc } };
  declare const customer: string, repo: string, prompt: string;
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

test("every `paddock` line in the docs names a command and options that exist", async () => {
  const { program } = await createCli([]);
  const lines = pages.flatMap(({ text }) =>
    Array.from(text.matchAll(/^```sh\n(.*?)^```/gms)).flatMap(([, block]) =>
      Array.from(
        block
          .replaceAll("\\\n", "")
          .replaceAll(/"[^"]*"|'[^']*'/g, "text")
          .matchAll(/(?:^|npx |\| |\(|\.\/)paddock ((?:(?! -- )[^\n#|<>)])*)/gm),
        ([, line]) => line,
      ),
    ),
  );
  const isWrong = (line) => {
    const words = line.trim().split(/ +/);
    const commands = [program];
    for (const word of words) commands.push(...commands.at(-1).commands.filter((each) => each.name() === word));
    const options = [...commands, ...commands.at(-1).commands].flatMap((each) =>
      each.createHelp().visibleOptions(each),
    );
    const isUnknown = (word) => word.startsWith("--") && !options.some(({ long }) => long === word.split("=")[0]);
    return commands.length === 1 || words.some(isUnknown);
  };
  expect(lines.length).toBeGreaterThan(50);
  expect(lines.filter(isWrong)).toEqual([]);
});
