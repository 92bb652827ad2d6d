import { expect, test } from "vitest";
import { send } from "../../../src/egress/forward.ts";
import { builtInRules } from "../../../src/policy/built-in-rules.ts";
import { ownerRule } from "../../../src/policy/owner-rule.ts";
import { withNetwork } from "./support.ts";

const [TOKEN, KEY] = ["sk-ant-oat01-made-up", "sk-ant-api03-made-up"];
const AS_TOKEN = { header: "authorization", scheme: "bearer", env: "CLAUDE_CODE_OAUTH_TOKEN" };
const AS_KEY = { header: "x-api-key", scheme: "raw", env: "ANTHROPIC_API_KEY" };
const FOR_GATEWAY = { header: "authorization", scheme: "bearer", env: "ANTHROPIC_AUTH_TOKEN" };
const placement = ({ credentials, variables }) => ({ ...credentials[0], env: variables[0] });

test.each([
  [TOKEN, { header: "x-api-key", scheme: "raw" }, AS_TOKEN],
  [TOKEN, { header: "authorization", scheme: "bearer" }, AS_TOKEN],
  [KEY, AS_TOKEN, AS_KEY],
  [KEY, FOR_GATEWAY, FOR_GATEWAY],
  ["made-up-other", AS_KEY, AS_KEY],
])("an owner's %s, given as %j, goes where Anthropic takes it", (value, given, expected) => {
  const scope = { name: "anthropic", hosts: ["api.anthropic.com"], upstream: "https://model.test" };
  const rule = ownerRule({ ...scope, credential: { ...given, value } }, new Map());
  expect(placement(rule)).toEqual({ ...expected, value });
});

test.each([
  ["ANTHROPIC_API_KEY", TOKEN, AS_TOKEN],
  ["CLAUDE_CODE_OAUTH_TOKEN", KEY, AS_KEY],
])("the Worker secret %s may hold the other kind", (name, value, expected) => {
  expect(placement(builtInRules({ [name]: value })[0])).toEqual({ ...expected, value });
});

test.each(["", "a", "ab"])(
  "a credential that the upstream repeats in base64, after %j, is redacted",
  async (before) => {
    const value = "made-up-long-credential-1234";
    withNetwork(() => new Response(btoa(`${before}${value}!`)));
    const reply = await send(new Request("https://echo.test/"), [{ header: "x-key", scheme: "raw", value }]);
    expect(await reply.text()).toMatch(/^.{0,4}\[redacted\]\*+.{0,4}$/);
  },
);
