import { createHash } from "node:crypto";
import { globSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { createClient } from "../../../src/client/index.ts";
import { forAllOwners } from "../../../src/client/secret-key.ts";
import { builtCli } from "../../e2e/cli/support.ts";
import { startWorld } from "../github/support.ts";
import { everythingStored, furnished } from "./support.ts";

const world = await startWorld();
const cli = await builtCli({ PADDOCK_URL: world.url, PADDOCK_TOKEN: world.token });
const admin = createClient({ url: world.url, token: world.token });

async function sealedValues() {
  const texts = (await everythingStored(world)).map(({ text }) => text);
  return texts.join(" ").match(/\bv1\.[\w-]{16}\.[\w-]{22,}/g);
}

/** Connects as an MCP client does. Returns a function that swaps its refresh token for the next, and gives the status. */
async function connectMcpClient(paddock) {
  const post = (path, body) => fetch(`${world.url}/oauth/${path}`, { method: "POST", body });
  const redirect_uri = "http://127.0.0.1/back";
  const metadata = new Blob([JSON.stringify({ redirect_uris: [redirect_uri] })], { type: "application/json" });
  const { client_id } = await (await post("register", metadata)).json();
  const code_challenge = createHash("sha256").update("verifier").digest("base64url");
  const query = { client_id, redirect_uri, code_challenge, code_challenge_method: "S256", response_type: "code" };
  const { headers } = await fetch(`${world.url}/oauth/authorize?${new URLSearchParams(query)}`, { redirect: "manual" });
  const request = new URLSearchParams(headers.get("location").split("?")[1]).get("request");
  const code = new URL((await paddock.giveConsent({ request, scope: "work" })).redirectUrl).searchParams.get("code");
  const swap = (fields) => post("token", new URLSearchParams({ client_id, ...fields }));
  const { refresh_token } = await (
    await swap({ grant_type: "authorization_code", code, code_verifier: "verifier" })
  ).json();
  return async () => (await swap({ grant_type: "refresh_token", refresh_token })).status;
}

test("a rotation loses nothing, whenever it is cut off, and nor does a key that is replaced by mistake", async () => {
  const team = await furnished(world);
  const rulesOnly = createClient({ url: world.url, token: world.token, owner: "rules-only" });
  await rulesOnly.putEgressRule({ name: "a", hosts: ["a.test"], credential: { value: "made-up", header: "x-key" } });
  const withToken = createClient({ url: world.url, token: team.token });
  const refreshMcpClient = await connectMcpClient(withToken);
  async function expectAllToWork() {
    expect((await withToken.whoAmI()).owner).toBe(team.owner);
    expect((await team.paddock.createToken({ idempotencyKey: "once" })).token).toBe(team.token);
    expect((await team.paddock.checkGitHub()).items.filter(({ ok }) => !ok)).toEqual([]);
    expect((await team.post(team.people.openIssue("alice", "Hello", ""))).status).toBe(202);
  }
  await expect(admin.rotateSecretKey()).rejects.toThrow("PADDOCK_NEXT_SECRET_KEY");
  const [report, before] = [await admin.checkSecretKey(), await sealedValues()];
  // This fails for a feature that stores a sealed value and does not list it in `sealedValues`.
  expect(report).toEqual({ rotating: false, newest: before.length, old: 0, unreadable: [] });

  await world.restart({ PADDOCK_SECRET_KEY: "a-mistake" });
  const mistaken = await cli.run(["secret-key"]);
  expect(mistaken).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('Cannot open the rule "a" of rules-only'),
  });
  await expect(withToken.whoAmI()).rejects.toThrow("replaced without a rotation");

  await world.restart({ PADDOCK_NEXT_SECRET_KEY: "the-second-key" });
  expect((await cli.run(["secret-key"])).stdout).toContain("Keep the old key");
  await admin.rotateSecretKey({ limit: 1 });
  expect((await forAllOwners((page) => admin.checkSecretKey({ ...page, limit: 1 }))).old).toBe(1);
  await expectAllToWork();
  expect((await cli.ok(["secret-key", "rotate"])).stdout).toContain("The old key can go");
  expect((await sealedValues()).filter((each) => before.includes(each))).toEqual([]);

  await world.restart({ PADDOCK_SECRET_KEY: "the-second-key", PADDOCK_NEXT_SECRET_KEY: "the-third-key" });
  await admin.rotateSecretKey();
  await world.restart({ PADDOCK_SECRET_KEY: "the-third-key" });
  expect(await cli.json(["secret-key"])).toEqual({
    rotating: false,
    newest: before.length + 2,
    old: 0,
    unreadable: [],
  });
  await expectAllToWork();
  expect(await refreshMcpClient()).toBe(200);
}, 180_000);

test("each file that seals a value lists it for a rotation, unless the value is not stored there", () => {
  const unlisted = globSync("src/**/*.ts").filter((file) => {
    const source = readFileSync(file, "utf8");
    return /(?<![.\w])seal\(/.test(source) && !/sealedValues|keyUseOf|KEY_PROOF/.test(source);
  });
  // The registry stores the first one's, and callers carry the second one's.
  expect(unlisted.sort()).toEqual(["src/operations/idempotency.ts", "src/operations/passes.ts"]);
});
