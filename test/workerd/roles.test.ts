import { expect, test } from "vitest";
import { paddockUseCases, sandboxUseCases } from "../../src/operations/index.ts";
import { randomId } from "../../src/protocol/ids.ts";
import { call, newToken } from "./support/api.ts";

const ROLES = ["viewer", "member", "admin"];

const rows = (useCases, prefix) =>
  Object.values(useCases).map(({ name, route, operation }) => ({
    name,
    ...operation,
    method: route.method,
    // No call gets further than its validation, so none changes what the next one finds.
    path: `${prefix}${route.path.replaceAll(/\{\w+\}/g, "x")}?unknownField=1`,
  }));
const operations = [...rows(paddockUseCases, ""), ...rows(sandboxUseCases, "/v1/sandboxes/x")];
const namesOf = (isWanted) => operations.filter(isWanted).map(({ name }) => name);

test("every operation names a role", () => {
  expect(namesOf(({ role }) => !ROLES.includes(role))).toEqual([]);
});

test.for(ROLES)("the role %s gets through to just the operations that it is enough for", async (held) => {
  const { token } = await newToken({ owner: randomId(), person: "ann@example.test", role: held });
  const replies = await Promise.all(operations.map(({ method, path }) => call(token, method, path)));
  for (const [index, { name, scope, role }] of operations.entries()) {
    const isEnough = scope !== "deployment" && ROLES.indexOf(held) >= ROLES.indexOf(role);
    expect(isEnough ? [400, 404] : [403], name).toContain(replies[index].status);
  }
});

test("a viewer changes nothing but their own sign-in, and only an admin changes how an owner is run", () => {
  expect(namesOf(({ role, method }) => role === "viewer" && method !== "GET")).toEqual(["signOut"]);
  const isSetting = ({ path }) =>
    /^\/v1\/(egress-rules|policy|people|webhooks|automations|github|signing-key|location|owners)\b(?!.*\/run\?)/.test(
      path,
    );
  expect(namesOf((each) => isSetting(each) && each.method !== "GET" && each.role !== "admin")).toEqual([]);
});
