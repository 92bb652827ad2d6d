import { afterAll, expect, test } from "vitest";
import { builtCli } from "../../e2e/cli/support.ts";
import { browse, startGuardedMcpServer } from "../../e2e/support/oauth-server.ts";
import { startWorker } from "../support/worker.ts";

const [{ url, token }, server] = await Promise.all([startWorker(), startGuardedMcpServer()]);
afterAll(server.close);
const cli = await builtCli({ PADDOCK_URL: url, PADDOCK_TOKEN: token });

/** Runs `paddock login`, and gives `comeBack` the address to which the browser is sent back. */
async function logIn(args, comeBack) {
  const { child, ended } = cli.begin(["login", ...args], { input: null });
  let said = "";
  child.stderr.on("data", (chunk) => (said += chunk));
  await expect.poll(() => said, { timeout: 50_000 }).toContain("Paste that page's address");
  await comeBack(await browse(/^ {2}(http\S+)/m.exec(said)[1]), child);
  return ended;
}

test("a rule signs in to a certified OAuth server, again by a pasted address, and signs out when it is deleted", async () => {
  await cli.ok(["rules", "set", "tickets", "--hosts", "mcp.test", "--upstream", server.url]);
  const first = await logIn(["tickets"], async (back) => {
    expect((await fetch(new URL("/?state=another&error=access_denied", back))).status).toBe(404);
    expect(await (await fetch(back)).text()).toContain("You are signed in");
  });
  expect(first).toMatchObject({ code: 0, stderr: expect.stringContaining("--add-rules tickets") });
  expect(await logIn(["tickets"], (back, child) => child.stdin.write(`${back}\n`))).toMatchObject({ code: 0 });

  const { stdout } = await cli.ok(["rules", "set", "tickets", "--methods", "GET,POST"]);
  expect([stdout, await server.hasGrant()]).toEqual([expect.stringContaining("signed in"), true]);
  await cli.ok(["rules", "rm", "tickets"]);
  expect(await server.hasGrant()).toBe(false);
});

test("it says what is wrong before any browser opens", async () => {
  const [unknown, claude] = await Promise.all([cli.run(["login", "unknown"]), cli.run(["login", "anthropic"])]);
  expect(unknown).toMatchObject({ code: 1, stderr: expect.stringContaining("--mcp <url>") });
  expect(claude).toMatchObject({ code: 1, stderr: expect.stringContaining("no Claude sign-in") });
});
