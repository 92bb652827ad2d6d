import { afterAll } from "vitest";
import { startGitHub } from "../../../scripts/mocks/github.ts";
import { createClient } from "../../../src/client/client.ts";
import { randomId } from "../../../src/protocol/ids.ts";
import { connected } from "../../e2e/github/connected.ts";
import { startWorker } from "../support/worker.ts";

/** The Worker with no containers, and a mock GitHub. No owner may run a sandbox, so every task stays queued. */
export async function startWorld() {
  const [github, { url, token, worker, restart }] = await Promise.all([startGitHub(), startWorker()]);
  afterAll(() => github.close());

  async function newOwner() {
    const owner = `owner-${randomId(8)}`;
    const paddock = createClient({ url, token, owner });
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

  return { github, newOwner, newTeam, url, token, worker, restart };
}
