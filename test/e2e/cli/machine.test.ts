import { expect, test } from "vitest";
import { newOwner, platform } from "../support/paddock.ts";
import { stateOf } from "../support/saves.ts";
import { builtCli, envFor } from "./support.ts";

const paddock = newOwner();
const cli = await builtCli(await envFor(paddock, platform));

test("`location` chooses, shows and clears the region of new sandboxes", async () => {
  const location = async (...args) => (await cli.run(["location", ...args])).stdout.trim();
  expect([await location("weur"), await location()]).toEqual(["weur", "weur"]);
  expect((await cli.run(["location", "europe"])).stderr).toContain("weur");
  expect([await location("nearest"), await location()]).toEqual(["nearest", "nearest"]);
});

test("`checkpoint` warns when a crash has taken work back", async () => {
  const sandbox = await paddock.create();
  await sandbox.killContainer();
  await expect.poll(stateOf(sandbox)).toBe("sleeping");
  expect(await cli.run(["checkpoint", sandbox.id])).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/lacks what was written.*stopped unexpectedly/),
  });
});
