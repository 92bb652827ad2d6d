import { readFileSync, statSync } from "node:fs";
import { parseEnv } from "node:util";
import { expect, test, vi } from "vitest";
import { mockCloudflare } from "./mock-cloudflare.ts";

vi.setConfig({ testTimeout: 180_000 });

const DEPLOYED = { PADDOCK_SECRET_KEY: "the-first-key", PADDOCK_ADMIN_TOKEN: "the-first-token" };

test("a new account gets a bucket, secrets and the Worker, and a failed check fails the deploy", async () => {
  const { account, varsFile, deploy } = await mockCloudflare();
  const { code, stdout, stderr } = await deploy({
    args: ["--probe=git.test:22"],
    env: { npm_config_registry: "https://laptop.test/" },
  });

  expect([code, stderr]).toEqual([1, expect.stringContaining("The Worker is deployed, but could not be checked")]);
  expect(stderr).toMatch(/paddock doctor --url \S+ --probe git\.test:22 /);
  expect(account.buckets).toEqual(["backups"]);
  expect(account.uploads).toEqual([{ PADDOCK_NPM_REGISTRY: expect.stringMatching(/^https:\/\/(?!laptop)/) }]);
  expect(account.secrets).toEqual({ ...parseEnv(readFileSync(varsFile, "utf8")) });
  expect(statSync(varsFile).mode & 0o777).toBe(0o600);
  for (const name of Object.keys(DEPLOYED)) {
    expect(account.secrets[name]).toHaveLength(43);
    expect(stdout + stderr).not.toContain(account.secrets[name]);
  }
});

test("a later deploy adds provider keys, and replaces neither the secret key nor the admin token", async () => {
  const vars = "PADDOCK_SECRET_KEY=another\r\nPADDOCK_ADMIN_TOKEN=another\r\nOPENAI_API_KEY=made$HOME#up\r\n";
  const { account, deploy } = await mockCloudflare({ secrets: DEPLOYED, buckets: ["backups"], vars });
  await deploy();
  expect(account.secrets).toEqual({ ...DEPLOYED, OPENAI_API_KEY: "made$HOME#up" });
  expect(account.buckets).toEqual(["backups"]);
});

test.for([
  ["the secrets cannot be listed", { brokenSecrets: true }, {}, "could not be listed"],
  ["there is no token for the check", {}, {}, "or set PADDOCK_TOKEN"],
  [
    "NPM_TOKEN could be for two registries",
    { vars: "PADDOCK_ADMIN_TOKEN=x\nNPM_TOKEN=made-up" },
    { npm_config_registry: "https://laptop.test/" },
    "to say which",
  ],
  ["nobody is signed in", {}, { CLOUDFLARE_API_TOKEN: undefined }, "wrangler login"],
])("nothing is changed if %s", async ([, state, env, advice]) => {
  const { account, deploy } = await mockCloudflare({ secrets: DEPLOYED, ...state });
  expect(await deploy({ env })).toMatchObject({ code: 1, stderr: expect.stringContaining(advice) });
  expect(account).toEqual({ secrets: DEPLOYED, buckets: [], uploads: [] });
});
