import { expect, test } from "vitest";
import { builtCli, envFor, folderWith } from "../cli/support.ts";
import { newOwner, platform } from "../support/paddock.ts";
import { serviceOf } from "./support.ts";

const paddock = newOwner();
const cli = await builtCli(await envFor(paddock, platform));

test("env check builds a folder's environment, shows each log, and runs its check", async () => {
  const file = {
    setup: "echo building; printf served > built.txt",
    services: { site: serviceOf("built.txt", 3000) },
    check: "curl -s localhost:3000; exit 3",
  };
  const { code, stdout, stderr } = await cli.run([
    "env",
    "check",
    folderWith({ "paddock.json": JSON.stringify(file) }),
  ]);
  expect(stderr).toMatch(/\nsetup \(.*│ building\nservice site \(.*\$ curl.*\nserved\n/s);
  expect([code, stdout]).toEqual([1, "The environment is ready, and the check failed with exit code 3.\n"]);
  expect((await paddock.listSandboxes()).items).toEqual([]);
});

test("a mistake in the file is named before anything is uploaded", async () => {
  const { code, stderr } = await cli.run(["env", "check", folderWith({ "paddock.json": '{"tool": {}}' })]);
  expect([code, stderr]).toEqual([1, expect.stringContaining('paddock.json: Unrecognized key: "tool"')]);
});
