import { expect } from "vitest";

export default async function ({ newTeam, visit }) {
  const team = await newTeam();
  const environment = { services: { worker: { command: "echo at work; sleep 600" } } };
  const sandbox = await team.paddock.create({ name: "served", environment, autosave: false });
  await sandbox.stopServices();
  const { page, see, fill, once } = await visit(team, { at: "/sandboxes/served/environment" });
  await once("Prepare again", /environment\/prepare$/);
  expect((await sandbox.getEnvironment()).services).toMatchObject([{ running: true }]);
  await page.getByText("service worker").click();
  await see("at work");

  await fill("Debian packages", "./own.deb");
  await once("Install", /environment\/additions$/);
  await see(/is not the name of a Debian package/);
}
