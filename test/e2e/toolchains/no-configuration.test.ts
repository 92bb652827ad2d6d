import { hash } from "node:crypto";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startGitHost } from "../../../scripts/mocks/git-host.ts";
import { packageMirrors } from "../environments/support.ts";
import { newOwner } from "../support/paddock.ts";
import { OID, PICTURE, pointer, STORED, serveLfs } from "./lfs.ts";
import { mockBuiltIn, pythonIndex, serving } from "./support.ts";

const ASSET = "/github-production-release-asset/1/tool?signature=made-up";
const RELEASE = "https://github.com/others/tool/releases/download/v1.0.0/tool.txt";

const ADDON = `#include <node_api.h>
#include <uv.h>
NAPI_MODULE_INIT() {
  napi_value version;
  napi_create_string_utf8(env, uv_version_string(), NAPI_AUTO_LENGTH, &version);
  return version;
}`;

const paddock = newOwner();
const host = await startGitHost({
  api(request, response) {
    if (RELEASE.endsWith(request.url)) {
      return response.writeHead(302, { location: `https://release-assets.githubusercontent.com${ASSET}` }).end();
    }
    return serveLfs(request, response);
  },
});
afterAll(() => host.close());
const mirrors = await packageMirrors({ conda: [["just=1"]] });
await Promise.all([
  mirrors.useFor(paddock),
  paddock.putEgressRule(host.rule()),
  mockBuiltIn(paddock, "pypi", serving(pythonIndex())),
  mockBuiltIn(paddock, "github-downloads", serving({ [STORED]: PICTURE, [ASSET]: "prebuilt" })),
]);

let sandbox;

beforeAll(async () => {
  await host.create("acme/shop", {
    ".tool-versions": "\uFEFF# Ours\r\nnodejs lts/*\r\njust v1,\r\n",
    ".gitattributes": "*.png filter=lfs -text\n",
    "logo.png": pointer(OID),
    "lost.png": pointer(hash("sha256", "lost")),
    "backend/requirements.txt": "\uFEFFgreeting==1.0\r\n",
    "frontend/package.json": "{}",
    "frontend/addon.c": ADDON,
    "frontend/binding.gyp": '{"targets": [{"target_name": "addon", "sources": ["addon.c"]}]}',
  });
  const egress = { rules: ["github", "conda", "pypi", "github-downloads"] };
  sandbox = await paddock.create({ repo: { url: "acme/shop", warmStart: false }, egress, autosave: false });
  const install = await sandbox.installDependencies({ wait: true });
  expect(install.status, install.untrustedOutput).toBe("installed");
}, 240_000);

test("a version file gets its tool, and the image has what a shell needs", async () => {
  expect(await sandbox.sh("just --version; node --version")).toMatch(/^just 1\..*\nv24\./);
  await sandbox.sh(
    "which nano vi vim wget zip file patch && echo '#include <Python.h>' | cc -E $(python3-config --includes) -",
  );
});

test("projects in subfolders are installed, their .venv is active, and none of it is in the diff", async () => {
  expect(await sandbox.sh("python -c 'import greeting; print(greeting.text)'; echo $VIRTUAL_ENV")).toBe(
    "hello\n/workspace/.venv",
  );
  expect(await sandbox.sh("which pip", { cwd: "backend" })).toBe("/workspace/backend/.venv/bin/pip");
  expect((await sandbox.gitStatus()).files).toEqual([]);
});

test("a native addon builds against the headers of the Node that runs it", async () => {
  const script = `node -p 'require("./frontend/build/Release/addon") === process.versions.uv'`;
  expect(await sandbox.sh(script)).toBe("true");
});

test("a public release's file downloads, without the token", async () => {
  expect(await sandbox.sh(`wget -qO- ${RELEASE}`)).toBe("prebuilt");
  expect(host.requests.find(({ url }) => RELEASE.endsWith(url)).headers).not.toHaveProperty("authorization");
});

test("Git LFS files are fetched, and one that cannot be is reported", async () => {
  expect(await sandbox.sh("cat logo.png")).toBe(PICTURE.trim());
  expect((await sandbox.get()).advisories).toMatchObject([
    { kind: "lfs_missing", untrustedOutput: expect.stringContaining("Gone") },
  ]);
});

test("an LFS file that was moved can be pushed, but nothing is uploaded to LFS", async () => {
  await sandbox.sh("mv logo.png moved.png");
  await sandbox.gitCommit({ message: "Move the logo" });
  const { branch } = await sandbox.gitPush();
  expect(await host.git("acme/shop", "show", `${branch}:moved.png`)).toBe(pointer(OID).trim());

  const { stderr } = await sandbox.exec({ command: `git lfs push --object-id origin ${OID}` });
  expect(stderr).toContain("may only download from Git LFS");
  expect(host.requests.filter(({ body }) => String(body).includes('"upload"'))).toEqual([]);
});
