import { afterAll } from "vitest";
import { createTestHarness } from "wrangler";
import { readWranglerConfig } from "../../../scripts/local/wrangler-config.ts";
import { startGitHub } from "../../../scripts/mocks/github.ts";
import { createClient } from "../../../src/client/client.ts";
import { randomId } from "../../../src/protocol/ids.ts";
import { connected } from "../../e2e/github/connected.ts";

const token = "made-up-admin-token";

/** The Worker with no containers, and a mock GitHub. No owner may run a sandbox, so every task stays queued. */
export async function startWorld() {
  const { containers: _, build: __, assets: ___, $schema: ____, vars, ...config } = await readWranglerConfig();
  const secrets = { PADDOCK_ADMIN_TOKEN: token, PADDOCK_SECRET_KEY: "made-up-secret-key" };
  const harness = createTestHarness({ workers: [{ config: { ...config, vars: { ...vars, ...secrets } } }] });
  const [github, { url }] = await Promise.all([startGitHub(), harness.listen()]);
  afterAll(() => Promise.all([harness.close(), github.close()]));

  async function newOwner() {
    const owner = `owner-${randomId(8)}`;
    const paddock = createClient({ url: url.origin, token, owner });
    const credential = { value: "made-up-key", header: "x-api-key" };
    await paddock.setQuota({ owner, running: 0 });
    await paddock.putEgressRule({
      name: "anthropic",
      hosts: ["api.anthropic.com"],
      upstream: "https://model.test",
      credential,
    });
    return { owner, paddock };
  }

  async function newTeam(options) {
    const { owner, paddock } = await newOwner();
    return { owner, ...(await connected(github, paddock, `acme/site-${randomId(6)}`, options)) };
  }

  return { github, newOwner, newTeam, url: url.origin, token, worker: harness.getWorker() };
}
