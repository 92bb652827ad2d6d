import { join } from "node:path";
import { expect, test } from "vitest";
import { selectFiles } from "../../../src/cli/folder/selection.ts";
import { newFolder, newRepository, read, sandboxOf, sh, write } from "./support.ts";

const pathsOf = ({ entries }) => entries.map(({ path }) => path).sort();
const KEY = `-----BEGIN PRIVATE KEY-----\r\n${"A".repeat(64)}\r\n`;

test("uncommitted files of keys stay here unless they are named, and their harmless neighbours go", async () => {
  const keys = {
    ".env.local": "",
    ".envrc": "",
    "prod.env": "",
    "deploy/Deploy.PEM": "",
    id_ed25519: "",
    ".netrc": "",
    ".aws/credentials": "",
    "terraform.tfstate": "",
    "notes.txt": KEY,
    "project-1234.json": JSON.stringify({ private_key: KEY }),
    ".npmrc": "\ufeffsave-exact=true\r\n//registry.test/:_authToken = made-up\r\n",
    "utf16/.npmrc": Buffer.from("\ufeff_auth=made-up\r\n", "utf16le"),
    ".yarnrc.yml": 'npmAuthToken: "made-up"\n',
    "pip.conf": "index-url = https://me:made-up@registry.test/\n",
  };
  const harmless = {
    ".env.example": "",
    "id_ed25519.pub": "",
    "src/credentials.ts": 'const START = "-----BEGIN PRIVATE KEY-----\\n";',
    // biome-ignore lint/suspicious/noTemplateCurlyInString: npm expands it
    "web/.npmrc": "always-auth=true\n//registry.test/:_authToken=${NPM_TOKEN}\n",
  };
  const folder = newRepository({ "fixture.pem": KEY, ".gitignore": "data\n" });
  write(folder, { ...keys, ...harmless, "data/a.csv": "" });
  sh(folder, "git add .envrc; git add -N prod.env");
  const sent = [".gitignore", "fixture.pem", ...Object.keys(harmless)];

  const selection = await selectFiles(folder, {});
  expect(pathsOf(selection)).toEqual(sent.sort());
  expect(selection.notes).toEqual([expect.stringMatching(/\.npmrc.* and 7 more stay here.*--include/)]);
  expect(pathsOf(await selectFiles(folder, { include: ["./.npmrc", join(folder, "data")] }))).toEqual(
    [...sent, ".npmrc", "data/a.csv"].sort(),
  );
  await expect(selectFiles(folder, { include: [newFolder()] })).rejects.toThrow("is not inside");
  await expect(selectFiles(folder, { include: ["typo"] })).rejects.toThrow("there is no");
});

test("a folder of a monorepo ignores what the repository ignores, and says what it leaves behind", async () => {
  const top = newRepository({
    ".gitignore":
      "\ufeffdist/\r\n/top-only\r\n# note\r\napps/*/.next\r\n**/web/gen/*.js\r\n/apps/api/tmp\r\n*.log \r\n",
    "apps/.gitignore": "/web/out/**\n!keep.log\n",
    "apps/web/.gitignore": "!mine.log\n",
    "apps/api/a.ts": "",
    "packages/ui/a.ts": "",
    "AGENTS.md": "",
  });
  sh(top, "echo /apps/w?b/private >> .git/info/exclude");
  const web = join(top, "apps/web");
  const build = `mkdir -p src/dist .next src/.next gen out
    touch src/dist/a .next/a src/.next/a gen/a.js gen/a.ts out/a top-only tmp a.log keep.log mine.log private`;

  const { patch } = (await sandboxOf(web))(build);
  const inDiff = [...read("/", patch).matchAll(/^diff --git a\/(\S+)/gm)].map(([, path]) => path);
  expect(inDiff).toEqual(sh(web, `${build}; git ls-files --others --exclude-standard`).split("\n"));
  expect(inDiff).toEqual(["gen/a.ts", "keep.log", "mine.log", "src/.next/a", "tmp", "top-only"]);

  expect((await selectFiles(web, {})).notes).toEqual([
    expect.stringMatching(/Only apps\/web\/ is sent.* AGENTS\.md, apps\/api\/, packages\/, .*--whole-repo/),
  ]);
  const whole = await selectFiles(web, { wholeRepo: true });
  expect(whole).toMatchObject({ folder: top, repository: { prefix: "apps/web/" }, notes: [] });
  expect(pathsOf(whole)).toContain("packages/ui/a.ts");
});
