import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startUpstream } from "../../../scripts/mocks/upstream.ts";
import { connect } from "../support/paddock.ts";
import { startTestPlatform } from "../support/test-platform.ts";

test("a running sandbox gains a Worker secret with its owner's grant, and loses it with the grant", async () => {
  const gateway = await startUpstream();
  const stateDir = await mkdtemp(join(tmpdir(), "paddock-grants-"));
  // The shared platform has no Worker secret to grant.
  const { address, stop } = await startTestPlatform(stateDir, (config) => {
    config.vars = { ...config.vars, PADDOCK_AI_GATEWAY_URL: gateway.url, PADDOCK_AI_GATEWAY_TOKEN: "made-up-token" };
  });
  onTestFinished(async () => {
    gateway.close();
    await stop({ discard: true });
    await rm(stateDir, { recursive: true });
  });
  const paddock = connect(address, "acme");
  const sandbox = await paddock.create();
  const grant = { owner: "acme", rule: "anthropic" };
  const attempt = () => sandbox.sh('echo "key=$ANTHROPIC_API_KEY"; curl -s https://api.anthropic.com/v1/models');
  const REFUSED = /^key=\n.*paddock rules grant anthropic acme/;

  expect(await attempt()).toMatch(REFUSED);
  await paddock.grantEgressRule(grant);
  expect(await attempt()).toBe("key=paddock-placeholder\nok");
  await paddock.revokeEgressGrant(grant);
  expect(await attempt()).toMatch(REFUSED);
  expect(gateway.requests).toMatchObject([{ headers: { "cf-aig-authorization": "Bearer made-up-token" } }]);
});
