import { describe, expect, onTestFinished, test } from "vitest";
import { startUpstream } from "../../../scripts/mocks/upstream.ts";
import {
  AGENTS,
  containing,
  KEYS,
  newSession,
  ownerWithModel,
  ROUTES,
  useModel,
  usualTest,
} from "../support/agents.ts";

const { paddock, model, script, callWith, unsavedSandbox } = await ownerWithModel();
const sandbox = await unsavedSandbox();

describe.each(AGENTS)("%s", (agent) => {
  test("a provider's 401, 429 and 500 each fail the turn by name, and one that passes is retried", async () => {
    const session = await newSession(sandbox, { agent });
    const headers = { "retry-after": "0", "x-should-retry": "false" };
    for (const status of [401, 429, 500]) {
      const turn = await session.run(script({ status, headers: status === 401 ? {} : headers }));
      expect(turn).toMatchObject({
        status: "failed",
        code: "provider_error",
        reason: containing(`answered ${status}`),
      });
    }
    let tries = 0;
    const turn = await session.finish(script(() => (tries++ === 0 ? { status: 500 } : { say: "At last." })));
    expect(turn.text).toBe("At last.");
    expect(await session.events()).toContainEqual(expect.objectContaining({ type: "turn.retrying", turn: turn.id }));
  });

  test("a provider that is busy for a moment is waited for, and neither the prompt nor a command is repeated", async () => {
    const session = await newSession(sandbox, { agent });
    const refusals = [{ status: 503, code: "server_is_overloaded" }, { status: 429 }];
    const prompt = script({ run: `echo ran >> ${agent}.busy` }, () => refusals.shift() ?? { say: "At last." });
    expect((await session.finish(prompt)).text).toBe("At last.");
    expect(await session.events()).toContainEqual(expect.objectContaining({ type: "turn.retrying" }));
    expect(callWith(prompt).heard.filter(({ text }) => text.includes(prompt))).toHaveLength(1);
    expect(await sandbox.sh(`cat ${agent}.busy`)).toBe("ran");
  });

  test("a spent budget fails the turn at its next model call, and raising it lets the session go on", async () => {
    const session = await newSession(sandbox, { agent });
    await sandbox.update({ budget: { tokens: (await sandbox.get()).usage.tokens + 50 } });
    const [first, next] = [script({ run: "sleep 0.2" }, { say: "Never said." }), script()];
    const spent = { status: "failed", code: "budget_exceeded", reason: containing("budget.tokens") };
    expect(await session.run(first)).toMatchObject(spent);
    expect(await session.run(script())).toMatchObject(spent);
    expect(model.calls.filter(({ body }) => body.includes(first))).toHaveLength(1);

    await sandbox.update({ budget: { tokens: 1_000_000 } });
    await session.finish(next);
    expect(callWith(next).body).toContain(first);
  });

  test("a gateway gets the provider's path under its own, and its own token", async () => {
    onTestFinished(() => useModel(paddock, model));
    const { rule: name, host, path } = ROUTES[agent];
    await paddock.putEgressRule({
      name,
      hosts: [host],
      upstream: `${model.url}/v1/account/gateway/${name}`,
      credential: { value: "made-up-gateway-token", header: "cf-aig-authorization", scheme: "bearer" },
    });
    const prompt = script();
    await (await newSession(sandbox, { agent })).finish(prompt);
    expect(callWith(prompt)).toMatchObject({
      path: containing(`/v1/account/gateway/${name}${path}`),
      key: undefined,
      headers: { "cf-aig-authorization": "Bearer made-up-gateway-token" },
    });
  });

  test("curl, git, Node, npm and Python verify TLS from a turn with no flags", async () => {
    const site = await startUpstream((request, response) => {
      if (request.url.includes("info/refs")) response.end(`${"a".repeat(40)}\trefs/heads/reached\n`);
      else if (request.url.endsWith("HEAD")) response.end("ref: refs/heads/reached\n");
      else response.setHeader("content-type", "application/json").end('"reached"');
    });
    onTestFinished(site.close);
    await paddock.putEgressRule({ name: "site", hosts: ["site.test"], upstream: site.url });
    await sandbox.update({ egress: { rules: ["anthropic", "openai", "google", "site"] } });

    const session = await newSession(sandbox, { agent });
    const clients = [
      "curl -fsS https://site.test/",
      "git ls-remote https://site.test/repo",
      `node -e 'fetch("https://site.test/").then((reply) => reply.text()).then(console.log)'`,
      "npm ping --no-update-notifier --registry https://site.test/",
      `python3 -c 'import urllib.request as web; web.urlopen("https://site.test/")'`,
    ];
    await session.finish(script({ run: `${clients.join(" && ")} && echo VERIFIED` }));
    expect((await session.transcript())[2]).toMatchObject({ isError: false, output: containing("VERIFIED") });
  });
});

usualTest()("Codex does not wait for an account that is out of credit", async () => {
  const prompt = script({ status: 429, code: "insufficient_quota" });
  const turn = await (await newSession(sandbox, { agent: "codex" })).run(prompt);
  expect(turn).toMatchObject({ status: "failed", code: "provider_error" });
  expect(model.calls.filter(({ body }) => body.includes(prompt))).toHaveLength(1);
});

usualTest()("Claude's WebFetch reads a host that the sandbox may reach", async () => {
  const site = await startUpstream((_, response) => response.setHeader("content-type", "text/plain").end("PAGE-TEXT"));
  onTestFinished(site.close);
  await paddock.putEgressRule({ name: "site", hosts: ["site.test"], upstream: site.url });
  await sandbox.update({ egress: { rules: ["anthropic", "openai", "site"] } });
  const session = await newSession(sandbox, { agent: "claude" });
  await session.finish(script({ call: "WebFetch", input: { url: "https://site.test/page", prompt: "Read it." } }));
  expect((await session.transcript())[2]).toMatchObject({ type: "tool.result", isError: false });
  expect(callWith("PAGE-TEXT")).toBeDefined();
});

usualTest().for([
  ["codex", "openai", { header: "authorization", scheme: "bearer" }, '"type":"web_search"', "gpt-5.5"],
  ["claude", "anthropic", { header: "x-api-key" }, "WebSearch"],
])(
  "%s is offered %s's web search only under a rule with providerFetches",
  async ([agent, name, credential, tool, named]) => {
    onTestFinished(() => useModel(paddock, model));
    const session = await newSession(sandbox, { agent, model: named });
    const offersSearch = async () => {
      const prompt = script({ run: "true" });
      await session.finish(prompt);
      return callWith(prompt).body.includes(tool);
    };
    expect(await offersSearch()).toBe(false);
    const rule = { name, hosts: [`api.${name}.com`], upstream: model.url, credential };
    await paddock.putEgressRule({ ...rule, providerFetches: true });
    expect(await offersSearch()).toBe(true);
  },
);

usualTest()("a warm Claude session moves from an API key to a subscription token, and holds neither", async () => {
  const session = await newSession(sandbox, { agent: "claude" });
  const [before, after] = [script(), script({ run: "env" })];
  await session.finish(before);
  expect(callWith(before).key).toBe(KEYS.claude);
  await paddock.putEgressRule({
    name: "anthropic",
    hosts: ["api.anthropic.com"],
    upstream: model.url,
    // Where an API key goes, which is how `paddock rules set anthropic` stores any secret.
    credential: { value: "sk-ant-oat01-made-up-subscription", header: "x-api-key" },
  });
  await session.finish(after);

  const { headers, body } = callWith(after);
  expect(headers).toMatchObject({
    authorization: "Bearer sk-ant-oat01-made-up-subscription",
    "anthropic-beta": containing("oauth"),
  });
  expect(headers).not.toHaveProperty("x-api-key");
  expect(body).not.toContain("made-up-");
});
