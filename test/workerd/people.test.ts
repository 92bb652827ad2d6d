import { runInDurableObject } from "cloudflare:test";
import { env, exports } from "cloudflare:workers";
import { describe, expect, test } from "vitest";
import { Database } from "../../src/objects/database.ts";
import { randomId } from "../../src/protocol/ids.ts";
import { Tokens } from "../../src/registry/tokens.ts";
import { ADMIN, call, sleepingSandbox } from "./support/api.ts";
import { me, newTeam } from "./support/team.ts";

describe("tokens", () => {
  test("a member makes their own, never a stronger one or another's, and sees and revokes only those", async () => {
    const team = newTeam();
    const [ann, bob] = [await team.tokenFor("ann@acme.test", "admin"), await team.tokenFor("Bob@ACME.test")];
    const make = (fields) => call(bob.token, "POST", "/v1/tokens", fields);
    const own = (await make({ name: "laptop" })).body;
    expect(own).toMatchObject({ name: "laptop", person: "bob@acme.test", role: "member" });
    expect((await make({ role: "admin" })).status).toBe(403);
    expect((await make({ person: "ann@acme.test", role: "viewer" })).status).toBe(403);
    expect((await make({ readOnly: true, role: "member" })).message).toMatch(/^role: /);

    const listed = (await call(bob.token, "GET", "/v1/tokens")).body.items;
    expect(listed.map(({ id, lastUsedAt }) => [id, lastUsedAt !== undefined])).toEqual([
      [own.id, false],
      [bob.id, true],
    ]);
    expect((await call(ann.token, "GET", "/v1/tokens")).body.items).toHaveLength(3);
    expect((await call(bob.token, "DELETE", `/v1/tokens/${ann.id}`)).status).toBe(403);
    expect((await call(bob.token, "DELETE", `/v1/tokens/${own.id}`)).status).toBe(204);
  });

  test("a member's token that has no person revokes only what it made", async () => {
    const team = newTeam();
    const [one, other] = [await team.tokenFor(undefined, "member"), await team.tokenFor(undefined, "member")];
    const made = (await call(one.token, "POST", "/v1/tokens", {})).body;
    expect((await call(other.token, "DELETE", `/v1/tokens/${made.id}`)).status).toBe(403);
    expect((await call(one.token, "DELETE", `/v1/tokens/${made.id}`)).status).toBe(204);
  });

  test("those that 0.1.0 stored get the roles that have their powers", () =>
    runInDurableObject(env.SANDBOXES.getByName(randomId()), (_, { storage }) => {
      const database = new Database(storage);
      database.migrate("tokens", [
        "CREATE TABLE tokens (seq INTEGER PRIMARY KEY, id, hash, parent, sandbox, expires_at, token)",
      ]);
      const stored = [{ readOnly: false }, { readOnly: false, sandbox: "s" }, { readOnly: true, sandbox: "s" }];
      for (const [index, token] of stored.entries()) {
        const values = [`${index}`, token.sandbox ?? null, JSON.stringify(token)];
        database.run("INSERT INTO tokens (hash, sandbox, token) VALUES (?, ?, ?)", ...values);
      }
      const tokens = new Tokens({ database });
      expect(stored.map((_, index) => tokens.use(`${index}`).role)).toEqual(["admin", "member", "viewer"]);
    }));
});

describe("people", () => {
  test("removing a person ends their tokens and those made with them, and keeps their work", async () => {
    const team = newTeam();
    const [ann, bob] = [await team.tokenFor("ann@acme.test", "admin"), await team.tokenFor("bob@acme.test")];
    const { id } = await sleepingSandbox(team.owner);
    const narrow = (await call(bob.token, "POST", "/v1/tokens", { sandbox: id })).body;
    expect((await call(ann.token, "DELETE", "/v1/people/BOB@acme.test")).status).toBe(204);
    for (const token of [bob, narrow]) expect(await me(token)).toBe(401);
    expect((await call(ann.token, "GET", `/v1/sandboxes/${id}`)).status).toBe(200);
    expect(await team.people()).toEqual([{ who: "ann@acme.test", role: "admin", through: "token" }]);
  });

  test("a lowered role ends the tokens above it, and allows no new one", async () => {
    const team = newTeam();
    await team.put("@acme.test", "member");
    const [strong, weak] = [await team.tokenFor("bob@acme.test"), await team.tokenFor("bob@acme.test", "viewer")];
    await team.put("bob@acme.test", "viewer");
    expect([await me(strong), await me(weak)]).toEqual([401, "viewer"]);
    expect((await team.tokenFor("bob@acme.test", "member")).error.code).toBe("forbidden");
  });

  test("removing a domain ends what it gave, and nothing else", async () => {
    const team = newTeam();
    await team.put("@acme.test", "member");
    await team.put("cy@acme.test", "member");
    const ann = await team.tokenFor("ann@acme.test", "admin");
    const [bob, cy] = [await team.tokenFor("bob@acme.test"), await team.tokenFor("cy@acme.test")];
    await team.remove("@acme.test");
    expect([await me(ann), await me(bob), await me(cy)]).toEqual(["admin", 401, "member"]);
  });

  test("the last admin can be neither removed nor lowered, and the attempt changes nothing", async () => {
    const team = newTeam();
    await team.put("ann@acme.test", "admin");
    await team.put("group:nobody-is-in-it", "admin");
    const ann = await team.tokenFor("ann@acme.test");
    for (const reply of [await team.remove("ann@acme.test"), await team.put("ann@acme.test", "member")]) {
      expect(reply).toMatchObject({ status: 409, message: expect.stringContaining("last admin") });
    }
    expect(await me(ann)).toBe("admin");
    await team.put("bob@acme.test", "admin");
    expect((await team.remove("ann@acme.test")).status).toBe(204);
  });

  test("what is no address, domain or group is refused by name", async () => {
    const team = newTeam();
    for (const who of ["ann", "acme.test", "*@acme.test", "@", "group:", "a@b@c", "\u212aim@acme.test"]) {
      expect((await team.put(who, "member")).message, who).toMatch(/^who: must be an address/);
    }
    expect((await team.remove("ann@acme.test")).status).toBe(404);
  });
});

describe("many owners", () => {
  test("the admin token lists owners, a page at a time", async () => {
    const prefix = randomId();
    await sleepingSandbox(`${prefix}-a`);
    await newTeam(`${prefix}-b`).put("ann@acme.test", "admin");
    const page = async (cursor) => (await call(ADMIN, "GET", `/v1/owners?limit=1&cursor=${cursor}`)).body;
    const first = await page(prefix);
    expect(first.items).toMatchObject([{ name: `${prefix}-a`, used: { sandboxes: 1, running: 0 } }]);
    expect((await page(first.cursor)).items).toMatchObject([{ name: `${prefix}-b` }]);
  });

  test("a service binding acts for the owners that its props allow, and no others", async () => {
    const binding = exports.Paddock({ props: { owners: ["customer-*"], role: "member" } });
    const { id } = await sleepingSandbox("customer-1", "site");
    const customer = await binding.owner("customer-1");
    expect(await customer.whoAmI()).toMatchObject({ owner: "customer-1", role: "member", admin: false });
    expect((await (await customer.sandbox("site")).get()).id).toBe(id);
    expect((await (await binding.owner("customer-2")).listSandboxes()).items).toEqual([]);

    const status = async (props, owner) => {
      const headers = owner ? { "paddock-owner": owner } : {};
      return (await exports.Paddock({ props }).fetch("http://paddock.test/v1/me", { headers })).status;
    };
    expect(await status({ owners: ["customer-*"] }, "customer-2")).toBe(200);
    expect(await status({ owners: ["customer-*"] })).toBe(401);
    expect(await status({ owners: ["customer-*"] }, "acme")).toBe(403);
    expect(await status({ owners: ["*"] }, "default")).toBe(403);
    expect(await status({ owner: "acme" }, "customer-1")).toBe(403);
  });
});
