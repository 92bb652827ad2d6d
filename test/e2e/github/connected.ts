import { expect } from "vitest";
import { deliver, Visitors } from "../../../scripts/mocks/github-visitors.ts";

export const POLL = { timeout: 50_000, interval: 50 };

/** Connects an owner to the mock GitHub, with an automation for a repository in which alice and bob may write. */
export async function connected(github, paddock, repo, { app = false, hosts, automation = {} } = {}) {
  const { id: appId, pem: privateKey, secret } = github.app;
  github.roles.set("alice", "admin").set("bob", "write");
  await paddock.putEgressRule(github.rule({ token: !app, hosts }));
  const { hookUrl } = await paddock.putGitHub({ webhookSecret: secret, ...(app && { appId, privateKey }) });
  await paddock.putAutomation({ name: "site", on: { github: { repo, label: "agent" } }, ...automation });

  const team = {
    paddock,
    repo,
    hookUrl,
    people: new Visitors(github, repo),
    post: async (sent) => deliver(team.hookUrl, secret, await sent),
    /** Waits for what comes of a delivery. */
    async outcome({ id }) {
      const find = async () => (await team.paddock.listGitHubDeliveries()).items.find((each) => each.id === id);
      await expect.poll(async () => (await find()).status, POLL).not.toBe("pending");
      return find();
    },
    async send(sending) {
      const sent = await sending;
      expect((await team.post(sent)).status).toBe(202);
      return team.outcome(sent);
    },
    /** Sends an event that must start or steer a task, and returns that. */
    async handled(sending) {
      const { status, reason, task } = await team.send(sending);
      expect(status, reason).toBe("handled");
      return team.paddock.getTask({ id: task });
    },
    /** Sends an event that must do nothing, and returns why. */
    async ignored(sending) {
      const { status, reason } = await team.send(sending);
      expect(status, reason).toBe("ignored");
      return reason;
    },
  };
  return team;
}
