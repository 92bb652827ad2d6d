import { listDurableObjectIds } from "cloudflare:test";
import { env, exports } from "cloudflare:workers";
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from "jose";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import worker from "../../src/index.ts";
import { sha256Hex } from "../../src/protocol/ids.ts";
import { ADMIN, call } from "./support/api.ts";
import { me, newTeam } from "./support/team.ts";

const ISSUER = "https://id.test";
const VERIFIER = "made-up-verifier";
const SETTINGS = {
  oidc: { PADDOCK_OIDC_ISSUER: ISSUER, PADDOCK_OIDC_CLIENT_ID: "paddock", PADDOCK_OIDC_CLIENT_SECRET: "made-up" },
  access: { PADDOCK_ACCESS_ISSUER: ISSUER, PADDOCK_ACCESS_AUDIENCE: "paddock" },
};
const [keys, otherKeys] = await Promise.all([generateKeyPair("RS256"), generateKeyPair("RS256")]);
const now = Math.floor(Date.now() / 1000);
const signedBy =
  ({ privateKey }) =>
  (claims) =>
    new SignJWT(claims).setProtectedHeader({ alg: "RS256" }).sign(privateKey);

// A provider that says whatever a test wants: it takes an authorization code to be the identity token itself.
beforeAll(() => {
  vi.spyOn(globalThis, "fetch").mockImplementation(async (url, { body }) => {
    const { origin, pathname } = new URL(url);
    if (origin !== ISSUER) throw new Error("no route to host");
    if (pathname === "/token")
      return Response.json({ token_type: "bearer", access_token: "a", id_token: body.get("code") });
    if (pathname.endsWith("/certs")) return Response.json({ keys: [await exportJWK(keys.publicKey)] });
    return Response.json({
      issuer: ISSUER,
      authorization_endpoint: `${ISSUER}/authorize`,
      token_endpoint: `${ISSUER}/token`,
      jwks_uri: `${ISSUER}/certs`,
      id_token_signing_alg_values_supported: ["RS256", "none"],
    });
  });
});
afterAll(() => vi.restoreAllMocks());

const visit = (settings, path, headers = {}) =>
  worker.fetch(new Request(`http://paddock.test${path}`, { headers }), { ...env, ...settings }, { exports });

/** Plays the browser, and returns the reply with which it is sent back or refused. */
async function arrive(kind, owner, changes = {}, sign = signedBy(keys)) {
  const start = `/auth/start?owner=${owner}&challenge=${await sha256Hex(VERIFIER)}`;
  const claims = { iss: ISSUER, aud: "paddock", sub: "1", iat: now, exp: now + 3600, email: "bob@acme.test" };
  if (kind === "access") {
    const { groups, ...rest } = changes;
    const assertion = await sign({ ...claims, custom: { groups }, ...rest });
    return visit(SETTINGS.access, start, { "cf-access-jwt-assertion": assertion });
  }
  const asked = new URL((await visit(SETTINGS.oidc, start)).headers.get("location")).searchParams;
  const code = await sign({ ...claims, email_verified: true, nonce: asked.get("nonce"), ...changes });
  return visit(SETTINGS.oidc, `/auth/callback?${new URLSearchParams({ code, state: asked.get("state") })}`);
}

function finish(arrival, verifier = VERIFIER) {
  const [, code] = arrival.headers.get("location").split("/#sign-in=");
  return call(undefined, "POST", "/auth/token", { code, verifier, name: "Test" });
}

const signIn = async (team, claims, kind = "oidc") => (await finish(await arrive(kind, team.owner, claims))).body;

describe.for(Object.keys(SETTINGS))("with %s", (kind) => {
  test("a person gets the strongest role of their domain and groups, unless their address has one", async () => {
    const team = newTeam();
    await team.put("@acme.test", "viewer");
    await team.put("group:/eng/web", "member");
    await team.put("cy@acme.test", "viewer");
    const groups = ["other", "/eng/web"];
    expect(await signIn(team, { email: "Ann@Acme.test" }, kind)).toMatchObject({
      person: "ann@acme.test",
      role: "viewer",
    });
    expect(await me(await signIn(team, { groups }, kind))).toBe("member");
    expect(await me(await signIn(team, { email: "cy@acme.test", groups }, kind))).toBe("viewer");
    expect((await signIn(team, { email: "eve@sub.acme.test" }, kind)).error.code).toBe("forbidden");
    expect(await team.people()).toHaveLength(5);
  });

  test("a bad identity token gets 401, and makes nothing", async () => {
    const team = newTeam();
    await team.put("@acme.test", "member");
    const bad = {
      expired: [{ iat: now - 7200, exp: now - 3600 }],
      "without an end": [{ exp: undefined }],
      unsigned: [{}, (claims) => new UnsecuredJWT(claims).encode()],
      "signed by another": [{}, signedBy(otherKeys)],
      "another audience": [{ aud: "other" }],
      "another issuer": [{ iss: "https://other.test" }],
      unverified: [{ email_verified: false }],
      "no address": [{ email: undefined }],
      ...(kind === "oidc" && {
        "not said to be verified": [{ email_verified: undefined }],
        replayed: [{ nonce: "old" }],
      }),
    };
    for (const [name, how] of Object.entries(bad))
      expect((await arrive(kind, team.owner, ...how)).status, name).toBe(401);
    expect(await team.people()).toEqual([{ who: "@acme.test", role: "member" }]);
  });
});

test("signing in to an owner that does not exist makes none", async () => {
  expect((await signIn({ owner: "made-up" })).error.message).toContain("does not belong");
  expect((await listDurableObjectIds(env.REGISTRIES)).map(String)).not.toContain(
    `${env.REGISTRIES.idFromName("made-up")}`,
  );
});

test("a code is useless without its verifier, and once its person is removed, which the trail shows", async () => {
  const team = newTeam();
  await team.put("@acme.test", "member");
  const arrival = await arrive("oidc", team.owner);
  expect((await finish(arrival, "another")).status).toBe(401);
  await team.remove("bob@acme.test");
  expect((await finish(arrival)).status).toBe(403);
  expect((await signIn(team)).error.code).toBe("forbidden");
  await team.put("bob@acme.test", "member");
  expect(await me(await signIn(team))).toBe("member");

  const trail = async () => {
    const { body } = await call(ADMIN, "GET", "/v1/activity?person=bob@acme.test", undefined, {
      "paddock-owner": team.owner,
    });
    return body.items.map(({ operation, outcome }) => `${operation} ${outcome}`);
  };
  await expect.poll(trail, { timeout: 30_000 }).toEqual(expect.arrayContaining(["signIn done", "signIn refused"]));
});

test("a token made while signed in outlasts the sign-in, but not the group that gave its role", async () => {
  const team = newTeam();
  await team.put("group:eng", "member");
  const session = await signIn(team, { groups: "eng", name: "Bob Birch" });
  const made = (await call(session.token, "POST", "/v1/tokens", { name: "editor" })).body;
  expect(made.expiresAt).toBeUndefined();
  await call(session.token, "POST", "/v1/me/sign-out");
  expect([await me(session), await me(made)]).toEqual([401, "member"]);
  await signIn(team, { groups: [] });
  expect(await me(made)).toBe(401);
});

test("removing an admin ends the tokens that they made for others, whose values they have seen", async () => {
  const team = newTeam();
  await team.put("ann@acme.test", "admin");
  await team.put("bob@acme.test", "admin");
  const forAnn = (await call((await signIn(team)).token, "POST", "/v1/tokens", { person: "ann@acme.test" })).body;
  await team.remove("bob@acme.test");
  expect(await me(forAnn)).toBe(401);
});

test("a provider that is missing, half set up or down is named as the cause", async () => {
  const start = async (settings) => (await visit(settings, `/auth/start?challenge=${"0".repeat(64)}`)).text();
  expect(await start({})).toContain("no identity provider");
  expect(await start({ PADDOCK_OIDC_ISSUER: ISSUER })).toContain("PADDOCK_OIDC_CLIENT_ID: must be set");
  expect(await start({ ...SETTINGS.oidc, PADDOCK_OIDC_ISSUER: "http://id.test" })).toContain("must be https");
  expect(await start({ ...SETTINGS.oidc, PADDOCK_OIDC_ISSUER: "https://down.test" })).toContain("did not answer");
  expect(await start(SETTINGS.access)).toContain("did not come through Cloudflare Access");
});
