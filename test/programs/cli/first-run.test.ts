import { afterAll, expect, test } from "vitest";
import { startScriptedModel } from "../../../scripts/scripted-model/server.ts";
import { PROVIDERS } from "../../../src/protocol/providers.ts";
import { builtCli } from "../../e2e/cli/support.ts";
import { startWorld } from "../github/support.ts";

const [world, model, cli] = await Promise.all([startWorld(), startScriptedModel(), builtCli()]);
afterAll(() => model.close());
const RUN = ["run", "https://git.test/acme/site", "Fix it", "--detach"];

/** An owner whose providers lead to the scripted model, and have no key. */
async function newcomer(role = "admin") {
  const { paddock } = await world.newOwner();
  for (const [name, { host }] of Object.entries(PROVIDERS))
    await paddock.putEgressRule({ name, hosts: [host], upstream: model.url });
  const env = { PADDOCK_URL: world.url, PADDOCK_TOKEN: (await paddock.createToken({ role })).token };
  const agents = async () => {
    const { items } = await paddock.listTasks();
    return Promise.all(items.map(async ({ id }) => (await paddock.getTask({ id })).tries[0].agent));
  };
  return { paddock, env, agents };
}

test("with no key, a run asks for one unseen, refuses a wrong one, and goes on with the agent that the key serves", async () => {
  const { env, agents } = await newcomer();
  const terminal = cli.atTerminal(RUN, { env });
  await terminal.shows("needs an API key for Anthropic");
  await terminal.shows("Paste the key");
  terminal.type("made-up-wrong\r");
  await terminal.shows("Anthropic rejects the API key");
  await expect.poll(() => terminal.screen().match(/Paste the key/g).length).toBe(2);
  terminal.type('\r "sk-proj-made-up" \r');
  expect(await terminal.exited, terminal.screen()).toBe(0);
  expect(terminal.screen()).toContain("OpenAI accepts the key");
  expect(terminal.screen()).not.toContain("made-up");
  expect(await agents()).toEqual(["codex"]);
});

test("with no terminal, or no right to set keys, a run names the command", async () => {
  const piped = await cli.run(RUN, await newcomer());
  expect([piped.code, piped.stderr]).toEqual([
    1,
    expect.stringMatching(/no terminal.*paddock providers key anthropic/),
  ]);
  const terminal = cli.atTerminal(RUN, await newcomer("member"));
  expect(await terminal.exited).toBe(1);
  expect(terminal.screen()).toMatch(/Only an admin.*paddock providers key anthropic/);
});

test("a stored key that is wrong is reported before any task is made, and a piped one replaces it", async () => {
  const { paddock, env, agents } = await newcomer();
  const credential = { value: "made-up-wrong", header: "x-api-key" };
  await paddock.putEgressRule({ name: "anthropic", hosts: ["api.anthropic.com"], upstream: model.url, credential });
  expect((await cli.run(RUN, { env })).stderr).toMatch(/Anthropic rejects the API key/);
  expect(await agents()).toEqual([]);
  await cli.ok(["providers", "key", "anthropic"], { env, input: "ANTHROPIC_API_KEY='made-up'\r\n" });
  await cli.ok(RUN, { env });
});

test.each(Object.keys(PROVIDERS))("%s is asked about a key, and only one that it takes is stored", async (name) => {
  const { paddock } = await newcomer();
  const isReady = async () => (await paddock.listProviders()).items.find((each) => each.name === name).isReady;
  await expect(paddock.putProviderKey({ name, key: "made-up-wrong" })).rejects.toMatchObject({
    code: "credential_refused",
  });
  expect(await isReady()).toBe(false);
  expect(await paddock.putProviderKey({ name, key: "made-up" })).toMatchObject({ keyAccepted: true });
  expect(await isReady()).toBe(true);
});

test("a server on this machine needs no key, and only the deployment's admin may add one", async () => {
  const { paddock, env, agents } = await newcomer();
  const add = ["providers", "add", "local", model.url, "--model", "small", "--format", "anthropic-messages"];
  expect((await cli.run(add, { env })).stderr).toContain("only the admin token");
  const { owner } = await paddock.whoAmI();
  const added = await cli.json([...add, "--owner", owner], { env: { ...env, PADDOCK_TOKEN: world.token } });
  expect(added).toMatchObject({ url: `${model.url}/v1`, isReady: true, keyAccepted: true });
  await cli.ok(RUN, { env });
  expect(await agents()).toEqual(["claude"]);

  await cli.ok(["providers", "key", "local"], { env, input: "made-up" });
  expect(await paddock.getEgressRule({ name: "local" })).toMatchObject({
    provider: { model: "small" },
    credential: { header: "x-api-key" },
  });
});
