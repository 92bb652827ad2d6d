import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { randomId } from "../../src/protocol/ids.ts";
import { call, newToken } from "./support/api.ts";

async function newOwner() {
  const owner = randomId();
  const { token } = await newToken({ owner });
  return { owner, key: (method, body) => call(token, method, "/v1/signing-key", body) };
}

test("an owner has one key until it is deleted, and only its public half is shown or stored in clear", async () => {
  const { owner, key } = await newOwner();
  expect((await key("GET")).code).toBe("not_found");
  const [{ body: first }, { body: second }] = await Promise.all([key("POST"), key("POST", {})]);
  expect(Object.keys(first)).toEqual(["publicKey", "committer", "createdAt"]);
  expect(first.publicKey).toMatch(/^ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI\S{43}$/);
  expect(second).toEqual(first);

  const committer = { name: "Acme bot", email: "bot@acme.test" };
  await key("POST", { committer });
  expect((await key("GET")).body).toEqual({ ...first, committer });
  expect((await (await newOwner()).key("GET")).code).toBe("not_found");
  const { value } = await runInDurableObject(env.REGISTRIES.getByName(owner), (_, { storage }) =>
    storage.sql.exec("SELECT value FROM stored WHERE key = 'signing key'").one(),
  );
  expect(JSON.parse(value).key).toEqual({ ...first, committer, format: 1, sealed: expect.stringMatching(/^v1\./) });

  await key("DELETE");
  expect((await key("POST")).body.publicKey).not.toBe(first.publicKey);
});

test.for(["Bot\nparent 0", "Bot <other@acme.test>", " "])("the committer %j is refused", async (name) => {
  const { message } = await (await newOwner()).key("POST", { committer: { name, email: "bot@acme.test" } });
  expect(message).toMatch(/^committer\.name: /);
});
