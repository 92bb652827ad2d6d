import { expect, test } from "vitest";
import { randomId } from "../../../src/protocol/ids.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { call, newToken, sleepingSandbox } from "../support/api.ts";
import { fromContainer, withNetwork } from "./support.ts";

async function newSandbox() {
  const owner = randomId();
  const { id, features } = await sleepingSandbox(owner);
  const { token } = await newToken({ owner });
  const change = (verb, hosts, as = token) => call(as, "POST", `/v1/sandboxes/${id}/egress/${verb}`, { hosts });
  return { owner, id, features, change };
}

test("hosts that are added and removed at once all count, and the rules stay", async () => {
  const { owner, id, features, change } = await newSandbox();
  await features.profile.update({ egress: { rules: ["pypi"], allow: ["old.test", "kept.test"] } });
  await Promise.all([
    change("allow", ["A.test."]),
    change("allow", ["b.test", "a.test"]),
    change("disallow", ["OLD.test", "never.test"]),
  ]);
  const { egress } = await features.profile.details();
  expect([egress.rules, egress.allow.toSorted()]).toEqual([["pypi"], ["a.test", "b.test", "kept.test"]]);

  withNetwork();
  const status = async (host) => (await fromContainer(owner, id, `https://${host}/`)).status;
  expect([await status("b.test"), await status("old.test")]).toEqual([200, 403]);
});

test("a local host, one host too many, and a token for the sandbox alone are refused", async () => {
  const { owner, id, change } = await newSandbox();
  expect((await change("allow", ["a.test", "db.internal"])).message).toMatch(/^hosts: db.internal/);
  const hosts = Array.from({ length: limits.egressPatterns }, (_, at) => `${at}.test`);
  expect((await change("allow", hosts)).body.allow).toEqual(hosts);
  expect((await change("allow", ["more.test"])).code).toBe("limit_exceeded");
  const { token } = await newToken({ owner, sandbox: id });
  for (const verb of ["allow", "disallow"]) expect((await change(verb, ["0.test"], token)).status).toBe(403);
});

test("no reply may enter the zone's cache, whoever's credential fetched it", async () => {
  const { owner, id, features } = await newSandbox();
  const { token } = await newToken({ owner });
  const credential = { value: "made-up-key", header: "x-key" };
  await call(token, "PUT", "/v1/egress-rules/anthropic", { hosts: ["model.test"], credential });
  await features.profile.update({ egress: { allow: ["docs.test"] } });
  const sent = withNetwork(() => Response.json({}));
  await fromContainer(owner, id, "https://model.test/private.zip");
  await fromContainer(owner, id, "https://model.test/v1/messages", { method: "POST", body: "{}" });
  await fromContainer(owner, id, "https://docs.test/private.zip", { headers: { "x-own-key": "mine" } });
  expect(sent.map(({ cache }) => cache)).toEqual(["no-store", "no-store", "no-store"]);
});
