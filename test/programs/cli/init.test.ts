import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { environmentSettings } from "../../../src/protocol/environment/environment.ts";
import { builtCli, folderWith } from "../../e2e/cli/support.ts";

const cli = await builtCli();

test("init writes a valid paddock.json with no service running, and replaces none unasked", async () => {
  const cwd = folderWith({
    "frontend/.nvmrc": "\uFEFFv22.11.0\r\n",
    "frontend/package.json": '{"scripts": {"test": "vitest run"}}',
    "backend/go.mod": "module shop\n\ngo 1.23\n",
    "compose.yaml": "services:\n  db:\n    image: postgres:16\n",
  });
  expect((await cli.run(["init"], { cwd })).stderr).toContain("frontend/.nvmrc asks for node 22.");
  expect(environmentSettings.parse(JSON.parse(readFileSync(join(cwd, "paddock.json"), "utf8")))).toMatchObject({
    tools: { postgresql: "16", go: "1.23", node: "22" },
    services: { postgres: { port: 5432 } },
    check: "(cd './backend' && go test ./...) && (cd './frontend' && npm test)",
  });

  expect(await cli.run(["init", cwd])).toMatchObject({ code: 1, stderr: expect.stringContaining("Give --force") });
  expect(await cli.run(["init", cwd, "--force"])).toMatchObject({ code: 0 });
});

test("init names a version file that it cannot read", async () => {
  const { code, stderr } = await cli.run(["init", folderWith({ ".python-version": "my-env\n" })]);
  expect([code, stderr]).toEqual([1, expect.stringContaining('.python-version: "my-env" is no version of python')]);
});
