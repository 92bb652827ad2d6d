import { expect, test } from "vitest";
import { useHosts } from "../repository/support.ts";
import { newOwner } from "../support/paddock.ts";
import { consoleBrowser } from "./support.ts";

const paddock = newOwner();
const { host } = await useHosts(paddock);
const open = await consoleBrowser();

test("a change to a workflow is pushed once its box is ticked, and the agent can be let push", async () => {
  await host.create("acme/site");
  const sandbox = await paddock.create({ name: "ci", repo: { url: "acme/site", install: false, warmStart: false } });
  await sandbox.writeFile({ path: ".github/workflows/ci.yml", body: "on: push\n" });
  const { page, see, press, doubleClick, fill } = await open(`/#token=${(await paddock.createToken()).token}`, {
    at: "/sandboxes",
  });
  await page.getByRole("link", { name: "ci" }).first().click();

  await fill("Commit message", "Add CI");
  await press("Commit and push");
  await page.getByRole("alert").getByText(".github/workflows/ci.yml").waitFor();
  await page.getByLabel("Allow CI changes").check();
  await doubleClick("Commit and push");
  await see(`Pushed to paddock/${sandbox.id}`);
  expect(await host.git("acme/site", "log", "-1", "--format=%s", `paddock/${sandbox.id}`)).toBe("Add CI");

  await doubleClick("Let it push");
  await see("The agent may push");
  expect((await sandbox.get()).agentPush).toBe(true);
});
