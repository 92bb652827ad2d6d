import { afterAll, expect, test } from "vitest";
import { startUpstream } from "../../../scripts/mocks/upstream.ts";
import { createClient } from "../../../src/client/client.ts";
import { containing, newSession, ownerWithModel } from "../support/agents.ts";
import { platform } from "../support/paddock.ts";

const { paddock, script, callWith, unsavedSandbox } = await ownerWithModel();

// OpenAI's sign-in. Its access tokens are always due for a refresh.
const openAi = { issued: 0, hasEnded: false };
const issuer = await startUpstream(({ url, body }, response) => {
  const json = (value, status = 200) => response.writeHead(status).end(JSON.stringify(value));
  const endpoints = { authorization_endpoint: `${issuer.url}/authorize`, token_endpoint: `${issuer.url}/token` };
  if (url !== "/token") return json({ issuer: issuer.url, ...endpoints });
  const given = new URLSearchParams(String(body)).get("refresh_token") ?? "refresh-0";
  if (openAi.hasEnded || given !== `refresh-${openAi.issued}`)
    return json({ error: { code: "refresh_token_reused" } }, 401);
  const tokens = { access_token: `made-up-plan-token-${++openAi.issued}`, refresh_token: `refresh-${openAi.issued}` };
  json({ ...tokens, expires_in: 0.001, scope: "chatgpt.tokens.use.direct" });
});
afterAll(issuer.close);

test("Codex works on a ChatGPT plan, for its subscriber alone, until the login ends", async () => {
  const start = { name: "openai", issuer: issuer.url, redirectUri: "http://127.0.0.1:4000/auth/callback" };
  const { authorizationUrl, login } = await paddock.startLogin(start);
  const state = new URL(authorizationUrl).searchParams.get("state");
  await paddock.finishLogin({ name: "openai", login, callback: `code=made-up&client_id=issued&state=${state}` });

  const sandbox = await unsavedSandbox();
  const session = await newSession(sandbox, { agent: "codex" });
  const prompt = script({ run: "env" }, { say: "Done." });
  await session.finish(prompt);
  const { headers, body } = callWith(prompt);
  expect(headers.authorization).toMatch(/^Bearer made-up-plan-token-([3-9]|\d\d)/);
  expect(body).not.toContain("made-up-plan-token");
  expect(JSON.parse(body)).toMatchObject({ store: false, stream: true });
  expect((await sandbox.get()).usage.tokens).toBeGreaterThan(0);

  const { token } = await paddock.createToken({ person: "bob@acme.test" });
  const asBob = createClient({ url: platform.url, token }).sandbox((await sandbox.get()).id);
  await expect(asBob.exec({ command: "true" })).rejects.toMatchObject({ code: "forbidden" });

  openAi.hasEnded = true;
  expect(await session.run(script())).toMatchObject({ status: "failed", reason: containing("paddock login openai") });
});
