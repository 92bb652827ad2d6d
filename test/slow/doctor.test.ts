import { expect, onTestFinished, test } from "vitest";
import { startUpstream } from "../../scripts/mocks/upstream.ts";
import { DAEMON_PORT } from "../../src/protocol/daemon/control.ts";
import { builtCli, envFor } from "../e2e/cli/support.ts";
import { newOwner, platform } from "../e2e/support/paddock.ts";
import { mockCloudflare } from "../programs/deploy/mock-cloudflare.ts";

const paddock = newOwner();
const env = await envFor(paddock, platform);

test("a deploy ends with the doctor, whose checks pass and leave no sandbox", async () => {
  const { deploy } = await mockCloudflare({ secrets: { PADDOCK_SECRET_KEY: "a", PADDOCK_ADMIN_TOKEN: "b" } });
  const { code, stdout, stderr } = await deploy({ service: platform.url, env });
  expect(code, stdout + stderr).toBe(0);
  expect(stdout).toMatch(
    /✔ service.*\n✔ container.*\n✔ privileges.*\n✔ egress.*\n\? ports +not proved.*\n✔ CA trust.*\n✔ commands.*\n✔ snapshot.*\n✔ backup.*\n✔ holes.*\n✔ starts +4 starts.*\n\? location +not proved.*\n\nPaddock is ready at/,
  );
  expect((await paddock.listSandboxes()).items).toEqual([]);
});

test("the doctor fails a platform whose snapshots do not work, and one that leaves a port open", async () => {
  // Passes requests on, and breaks a sandbox's snapshots just before it is put to sleep.
  const proxy = await startUpstream(async ({ method, url, headers: { authorization }, body }, response) => {
    if (url.endsWith("/sleep")) await paddock.sandbox((await paddock.listSandboxes()).items[0].id).snapshots("fail");
    const reply = await fetch(`${platform.url}${url}`, {
      method,
      headers: { authorization },
      body: body.length > 0 ? body : null,
    });
    response.writeHead(reply.status, { "content-type": "application/json" }).end(await reply.text());
  });
  onTestFinished(proxy.close);

  const cli = await builtCli({ ...env, PADDOCK_URL: proxy.url });
  const { code, stdout } = await cli.run(["doctor", "--json", "--probe", `127.0.0.1:${DAEMON_PORT}`]);
  const failed = JSON.parse(stdout).checks.filter(({ ok }) => !ok);
  expect([code, failed.map(({ name }) => name)]).toEqual([1, ["ports", "snapshot", "backup", "location"]]);
  expect((await paddock.listSandboxes()).items).toEqual([]);
});
