import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { withCodeRules } from "../../../src/egress/code-rules.ts";
import { builtInRules } from "../../../src/policy/built-in-rules.ts";
import { carriedRules, containerVariables } from "../../../src/policy/carried-rules.ts";
import { decide } from "../../../src/policy/decide.ts";
import { ownerRule } from "../../../src/policy/owner-rule.ts";

// Decisions only: nothing here is sent anywhere.
const TOKEN = [{ header: "authorization", scheme: "basic", value: "made-up-token" }];
const rule = (fields) => ({ source: "owner", byDefault: false, credentials: TOKEN, variables: [], ...fields });

function ask(policy, line, upgrade = false) {
  const [method, url] = line.split(" ");
  const checkoutHosts = policy.remotes?.map((remote) => new URL(remote.url).hostname) ?? [];
  return decide({ rules: [], allow: [], remotes: [], checkoutHosts, ...policy }, { method, url, upgrade });
}

describe("the allow list", () => {
  test.each([
    ...["localhost", "app.localhost", "localhost.", "localhost..", "intranet", "metadata.google.internal", "nas.local"],
    ...["127.0.0.1", "2130706433", "0x7f.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "100.100.100.200"],
    ...["169.254.169.254", "[::1]", "[::]", "[::ffff:127.0.0.1]", "[::127.0.0.1]", "[fe80::1]", "[fd00:ec2::254]"],
    ...["[64:ff9b::a9fe:a9fe]", "[2002:7f00:1::]", "example.test:8080"],
  ])("* does not cover %s", (host) => {
    expect(ask({ allow: ["*"] }, `GET http://${host}/`).decision).toBe("denied");
  });

  test.each(["example.test", "a.b.example.test", "8.8.8.8", "[2606:4700::1]"])("* covers %s", (host) => {
    const target = `https://${host}/a?b`;
    expect(ask({ allow: ["*"] }, `GET ${target}`)).toEqual({ decision: "allowed", target });
  });

  test("sends plain HTTP on over HTTPS, however it names the host", () => {
    const targetUnder = (pattern) => ask({ allow: [pattern] }, "GET http://a.example.test/").target;
    expect(["*", "*.example.test", "a.example.test"].map(targetUnder)).toEqual([
      "https://a.example.test/",
      "https://a.example.test/",
      "https://a.example.test/",
    ]);
  });

  test("does not widen a rule", () => {
    const rules = [rule({ name: "narrow", hosts: ["a.test"], methods: ["GET"], paths: ["/v1/*"] })];
    const lines = [
      "GET https://A.test./v1/x",
      "PUT https://a.test/v1/x",
      "GET https://a.test/v1/../admin",
      "GET https://a.test/v1/..%2fadmin",
    ];
    const decisions = lines.map((line) => ask({ rules, allow: ["*"] }, line).decision);
    expect(decisions).toEqual(["allowed", "denied", "denied", "denied"]);
  });
});

test("a credential goes over HTTPS to its rule's host or upstream, whatever the path", async () => {
  const path = fc.string({ unit: fc.constantFrom("/", "\\", ".", "..", "%2e", "%2f", "@", ":", "?", "#", "b.test") });
  const property = fc.property(path, fc.constantFrom(undefined, "https://gateway.test/base/"), (text, upstream) => {
    const verdict = ask({ rules: [rule({ name: "a", hosts: ["a.test"], upstream })] }, `GET http://a.test/${text}`);
    return verdict.decision === "denied" || new URL(verdict.target).href.startsWith(upstream ?? "https://a.test/");
  });
  await fc.assert(property, { seed: 1, numRuns: 2000 });
});

test("a host that two carried rules have come to claim is denied, with both names", () => {
  const rules = [rule({ name: "one", hosts: ["*.a.test"] }), rule({ name: "two", hosts: ["b.a.test"] })];
  expect(ask({ rules }, "GET https://b.a.test/").reason).toMatch(/"one" and "two"/);
});

describe.each([
  ["a rule that asks for it", { name: "git", git: { branches: ["paddock/*"] } }],
  ["an owner's rule named github", { name: "github" }],
  ["any credential for a checkout's host", { name: "other" }],
])("the git guard on %s", (_, fields) => {
  const policy = {
    rules: [rule({ hosts: ["git.test", "api.git.test"], ...fields })],
    remotes: [
      { url: "https://git.test/acme/app", push: true },
      { url: "https://git.test/acme/vendored", push: false },
    ],
  };

  test.each([
    ["GET https://git.test/acme/app.git/info/refs?service=git-upload-pack", "token"],
    ["POST https://git.test/acme/app/git-upload-pack", "token"],
    ["GET https://git.test/acme/app/info/refs?service=git-receive-pack", "token"],
    ["POST https://git.test/acme/app.git/git-receive-pack", "inspected"],
    ["POST https://git.test/acme/vendored/git-upload-pack", "token"],
    ["POST https://git.test/acme/vendored/git-receive-pack", "denied"],
    ["POST https://git.test/acme/app2/git-upload-pack", "anonymous"],
    ["POST https://git.test/acme/APP/git-upload-pack", "anonymous"],
    ["GET https://git.test/acme/other/info/refs?service=git-receive-pack", "denied"],
    ["POST https://git.test/acme/app/git-receive-pack?x", "denied"],
    ["POST https://git.test/acme/app/git-receive-pack/", "denied"],
    ["POST https://git.test/acme/app/git-%72eceive-pack", "denied"],
    ["PUT https://git.test/acme/app/git-receive-pack", "denied"],
    ["GET https://git.test/acme/app/settings", "anonymous"],
    ["GET https://api.git.test/acme/app/info/refs?service=git-upload-pack", "anonymous"],
    ["POST https://api.git.test/graphql", "denied"],
  ])("%s: %s", (line, expected) => {
    const { decision, credentials, push } = ask(policy, line);
    const outcome = decision === "denied" ? decision : push ? "inspected" : credentials.length ? "token" : "anonymous";
    expect(outcome).toBe(expected);
  });
});

test.each([
  ["GET https://git.test/a/info/refs?service=git-receive-pack", "denied"],
  ["POST https://git.test/a.git/git-receive-pack", "denied"],
  ["POST https://git.test/a/Git-%2572eceive-pack/?x", "denied"],
  ["GET https://git.test/search?q=git-receive-pack", "allowed"],
  ["POST https://git.test/a/git-upload-pack", "allowed"],
])("an unguarded rule's credential is for no push: %s is %s", (line, decision) => {
  expect(ask({ rules: [rule({ name: "other", hosts: ["git.test"] })] }, line).decision).toBe(decision);
});

describe("a provider", () => {
  test.each([
    ["an allowed host", { allow: ["*"] }, "api.anthropic.com"],
    ["a rule of another name", { rules: [rule({ name: "mine", hosts: ["*.openai.com"] })] }, "api.openai.com"],
    ["a rule of its name", { rules: [rule({ name: "anthropic", hosts: ["m.test"] })] }, "m.test"],
    [
      "a rule with its variable",
      { rules: [rule({ name: "m", hosts: ["m.test"], variables: ["OPENAI_API_KEY"] })] },
      "m.test",
    ],
    [
      "a rule with it as upstream",
      { rules: [rule({ name: "m", hosts: ["m.test"], upstream: "https://api.openai.com" })] },
      "m.test",
    ],
  ])("is metered and held to the budget through %s", (_, policy, host) => {
    const open = { ...policy, hasBudget: true };
    expect(ask(open, `POST https://${host}/v1/messages`).metered).toBeDefined();
    expect(ask(open, `GET https://${host}/v1/models`).decision).toBe("allowed");
    expect(ask(open, `POST https://${host}/v1/messages/batches`).decision).toBe("denied");
    expect(ask(open, `GET https://${host}/v1/responses`, true).decision).toBe("denied");
  });
});

describe("the built-in rules", () => {
  const defaults = (env, remotes = []) =>
    carriedRules(new Map(builtInRules(env).map((each) => [each.name, each])), {}, remotes);
  const MESSAGES = "POST https://api.anthropic.com/v1/messages?beta=true";

  test("send nothing to a provider that has no key, and say which to set", () => {
    expect(ask({ rules: defaults({}) }, MESSAGES).reason).toContain("ANTHROPIC_API_KEY");
    expect(containerVariables(defaults({}), {})).toEqual({});
  });

  test.each([
    ["ANTHROPIC_API_KEY", { header: "x-api-key", scheme: "raw" }],
    ["CLAUDE_CODE_OAUTH_TOKEN", { header: "authorization", scheme: "bearer" }],
  ])("take %s, for the paths that the CLI needs", (name, place) => {
    const rules = defaults({ [name]: " made-up\r\n" });
    expect(ask({ rules }, MESSAGES).credentials).toMatchObject([{ ...place, value: "made-up" }]);
    expect(ask({ rules }, "POST https://api.anthropic.com/v1/files").decision).toBe("denied");
    expect(containerVariables(rules, {})).toEqual({ [name]: "paddock-placeholder" });
  });

  test("go through an AI Gateway, which may hold the key itself", () => {
    const gateway = { PADDOCK_AI_GATEWAY_URL: "https://gateway.test/v1/me/main/", PADDOCK_AI_GATEWAY_TOKEN: "made-up" };
    const rules = defaults({ ...gateway, ANTHROPIC_API_KEY: "made-up-key" });
    expect(ask({ rules }, MESSAGES)).toMatchObject({
      target: "https://gateway.test/v1/me/main/anthropic/v1/messages?beta=true",
      credentials: [{ header: "x-api-key" }, { header: "cf-aig-authorization" }],
      metered: { format: "anthropic-messages" },
    });
    expect(ask({ rules }, "POST https://api.openai.com/v1/responses")).toMatchObject({
      target: "https://gateway.test/v1/me/main/openai/responses",
      credentials: [{ header: "cf-aig-authorization" }],
    });
    expect(Object.keys(containerVariables(rules, {}))).toEqual([
      "ANTHROPIC_API_KEY",
      "OPENAI_API_KEY",
      "OPENROUTER_API_KEY",
      "GEMINI_API_KEY",
    ]);
  });

  test("read from the deployment's npm registry, and point npm there unless the caller does", () => {
    const rules = defaults({ PADDOCK_NPM_REGISTRY: "https://mirror.test:8443/npm/" });
    expect(ask({ rules }, "GET https://mirror.test/npm/pkg").target).toBe("https://mirror.test:8443/npm/pkg");
    expect(ask({ rules }, "PUT https://mirror.test/npm/pkg").decision).toBe("denied");
    expect(containerVariables(rules, {})).toMatchObject({ PADDOCK_NPM_REGISTRY: "https://mirror.test/npm/" });
    expect(containerVariables(rules, { npm_config_globalconfig: "/mine" })).not.toHaveProperty(
      "NPM_CONFIG_GLOBALCONFIG",
    );
  });

  test.each(["/npm", "/npm/"])("send NPM_TOKEN only under the registry's path %s", (path) => {
    const rules = defaults({ PADDOCK_NPM_REGISTRY: `https://mirror.test${path}`, NPM_TOKEN: "made-up" });
    const tokens = (to) => ask({ rules }, `GET https://mirror.test${to}`).credentials?.length;
    expect(["/npm/@a%2fb", "/npm-private/a", "/npm/../api", "/files/a.tgz"].map(tokens)).toEqual([
      1,
      undefined,
      undefined,
      0,
    ]);
  });

  test("keep npm pointed at a mirror that the rule in their place still serves", () => {
    const builtIn = builtInRules({ PADDOCK_NPM_REGISTRY: "https://mirror.test/npm/" });
    const book = new Map(builtIn.map((each) => [each.name, each]));
    const registries = (host) => {
      const scope = { name: "npm", hosts: [host] };
      const both = [[ownerRule(scope, book)], withCodeRules(builtIn, [scope])];
      return both.map((rules) => containerVariables(rules, {}).PADDOCK_NPM_REGISTRY);
    };
    expect(registries("mirror.test")).toEqual(["https://mirror.test/npm/", "https://mirror.test/npm/"]);
    expect(registries("other.test")).toEqual([undefined, undefined]);
  });

  test("include github only for a sandbox with a checkout from there", () => {
    const remotes = [{ url: "https://github.com/Acme/App", push: true }];
    const fetch = "POST https://github.com/acme/app.git/git-upload-pack";
    const env = { GITHUB_TOKEN: "made-up" };
    expect(ask({ rules: defaults(env) }, fetch).decision).toBe("denied");
    expect(ask({ rules: defaults(env, remotes), remotes }, fetch).credentials).toHaveLength(1);
  });

  test("give way to a rule from code, and a bad one is named", () => {
    const own = { name: "anthropic", hosts: ["api.anthropic.com"], handle: () => {} };
    const rules = withCodeRules(builtInRules({ ANTHROPIC_API_KEY: "made-up" }), [own]);
    expect(ask({ rules }, MESSAGES)).toMatchObject({
      sentByCode: true,
      credentials: [],
      metered: { format: "anthropic-messages" },
    });
    expect(() => withCodeRules([], [own, own])).toThrow(/"anthropic".*same name/);
    expect(() => withCodeRules([], [{ ...own, hosts: ["https://a.test"] }])).toThrow(/"anthropic".*hosts/);
  });
});
