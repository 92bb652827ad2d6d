import { expect } from "vitest";
import { platform } from "../../support/paddock.ts";

export default async function ({ newTeam, visit }) {
  const team = await newTeam();
  const redirect_uri = `${platform.url}/back`;
  const body = JSON.stringify({ client_name: "Chat", redirect_uris: [redirect_uri] });
  const { client_id } = await (await fetch(`${platform.url}/oauth/register`, { method: "POST", body })).json();
  const proof = { code_challenge: "a".repeat(43), code_challenge_method: "S256" };
  const query = new URLSearchParams({ client_id, redirect_uri, response_type: "code", ...proof });
  const sentOn = await fetch(`${platform.url}/oauth/authorize?${query}`, { redirect: "manual" });

  const { page, see, choose, once } = await visit(team, { at: sentOn.headers.get("location").slice("/#".length) });
  const answers = [];
  // With a 204 the browser stays on the page.
  await page.route(
    `${redirect_uri}?*`,
    (route) => answers.push(route.request().url()) && route.fulfill({ status: 204 }),
  );
  await see("a program on this computer");
  await choose("It may", "work");
  await once("Allow access", /^POST/);
  await expect.poll(() => answers).toEqual([expect.stringContaining("?code=")]);
  const { items } = await team.paddock.listTokens();
  expect(items.filter(({ client }) => client)).toMatchObject([{ name: "Chat", role: "member" }]);
}
