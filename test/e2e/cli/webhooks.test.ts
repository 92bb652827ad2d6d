import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test } from "vitest";
import { startUpstream } from "../../../scripts/mocks/upstream.ts";
import { newOwner, platform } from "../support/paddock.ts";
import { builtCli, envFor } from "./support.ts";

const paddock = newOwner();
const cli = await builtCli(await envFor(paddock, platform));

test("a webhook from the CLI gets a signed event, again after it fails, and its deliveries are listed", async () => {
  const statuses = [503];
  const receiver = await startUpstream((_request, response) => response.writeHead(statuses.shift() ?? 204).end());
  onTestFinished(() => receiver.close());
  const set = ["webhooks", "set", "ci", `${receiver.url}/in`, "--events=task.done", "--owner", paddock.owner];
  expect((await cli.run(set)).stderr).toContain("only the admin token");
  const secret = (await cli.ok(set, { env: { PADDOCK_TOKEN: platform.token } })).stdout.trim();

  const event = { type: "task.done", timestamp: new Date().toISOString(), data: { id: "t1" } };
  await paddock.act("publish", { owner: paddock.owner, event: { ...event, id: "t1:1" } });
  const listed = async () => (await cli.ok(["webhooks", "deliveries", "ci"])).stdout;
  await expect.poll(listed, { interval: 1000 }).toMatch(/task.done +t1 +delivered +2 +204/);
  const verified = receiver.requests.map(({ body, headers }) => new Webhook(secret).verify(body, headers));
  expect(verified).toEqual([event, event]);

  await cli.ok(["webhooks", "rm", "ci"]);
  expect(await cli.json(["webhooks"])).toEqual({ items: [] });
});
