import { once } from "node:events";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { createClient } from "../../../src/client/client.ts";
import { builtCli, folderWith } from "../cli/support.ts";
import { attach } from "../commands/terminal-client.ts";
import { at, openSocket, startApp, visit } from "../previews/support.ts";
import { startIdentityProvider } from "../support/identity-provider.ts";
import { newOwner, platform } from "../support/paddock.ts";
import { consoleBrowser } from "./support.ts";

const url = platform.url.replace("127.0.0.1", "localhost");
const provider = await startIdentityProvider(url, {
  ann: { email: "Ann@acme.test", email_verified: true, name: "Ann Ash" },
  bob: { email: "bob@partner.test", email_verified: true, name: "Bob Birch", groups: ["developers"] },
  eve: { email: "eve@elsewhere.test", email_verified: true },
  liar: { email: "ann@acme.test", email_verified: false },
});
afterAll(provider.close);

const paddock = newOwner();
await paddock.act("useIdentityProvider", provider.settings);
await paddock.putPerson({ who: "ann@acme.test", role: "admin" });
const [open, cli] = await Promise.all([consoleBrowser([url, "http://127.0.0.1:"]), builtCli()]);

async function logIn({ fill, page }, login) {
  await fill("Login", login);
  await page.keyboard.press("Enter");
}

async function signIn(login, place = "") {
  const browser = await open(`/#/${place}?owner=${paddock.owner}`);
  await browser.page.getByLabel("Owner").press("Enter");
  await logIn(browser, login);
  return browser;
}

/** Starts `paddock auth`, and returns the address that it prints. */
async function beginAuth(env) {
  const { child, ended } = cli.begin(["auth", "--url", url, "--owner", paddock.owner], { env, input: null });
  onTestFinished(() => child.kill());
  let printed = "";
  child.stderr.on("data", (data) => (printed += data));
  await expect.poll(() => printed).toContain("Paste that page's address");
  return { child, ended, address: /http:\S+/.exec(printed)[0] };
}

test("an admin lets a group in, one of it signs in and works, and removing them ends all but their work", async () => {
  const making = paddock.create().then(async (made) => startApp(made, 3000).then(() => made));
  const ann = await signIn("ann", "people");
  await ann.see("Ann Ash");
  await ann.fill("Who", "group:developers");
  await ann.page.keyboard.press("Enter");
  await ann.page.getByRole("list", { name: "People" }).getByText("group:developers").waitFor();

  const env = { XDG_STATE_HOME: folderWith() };
  const auth = await beginAuth(env);
  const bob = await open(auth.address);
  await logIn(bob, "bob");
  await bob.see("You are signed in");
  expect((await auth.ended).stderr).toContain("as bob@partner.test, with the role member");
  expect((await cli.run(["people", "set", "eve@elsewhere.test", "viewer"], { env })).stderr).toContain("role admin");

  // The provider remembers him, so the console needs no second login.
  await bob.page.goto(`/#/tokens?owner=${paddock.owner}`);
  await bob.page.getByLabel("Owner").press("Enter");
  await bob.fill("Name", "editor");
  await bob.page.keyboard.press("Enter");
  const token = await bob.page.locator(".secret").textContent();
  await bob.see("Command line on");

  const sandbox = await making;
  const his = createClient({ url: platform.url, token, retries: 0 }).sandbox(sandbox.id);
  await his.writeFile({ path: "notes", body: "his work" });
  const { id: terminal } = await his.createTerminal();
  const { closed } = await attach(paddock, sandbox, terminal, { headers: { authorization: `Bearer ${token}` } });
  const preview = await his.createPreview({ port: 3000 });
  const visitEnded = once(await openSocket(at(preview, "/socket")), "close");
  const streamEnded = Array.fromAsync(await his.events()).catch((error) => error.code);

  await ann.press("Remove", ann.page.getByRole("listitem").filter({ hasText: "Bob Birch" }));
  await ann.press("Remove", ann.page.getByRole("dialog"));
  expect(await Promise.all([closed, streamEnded, visitEnded])).toEqual([1008, "unauthorized", expect.anything()]);
  expect((await visit(preview.url)).status).toBe(404);
  expect((await cli.run(["ls"], { env })).stderr).toContain("revoked");
  expect(await sandbox.sh("cat notes")).toBe("his work");
  await bob.see("Sign in to Paddock");
  await bob.page.getByLabel("Owner").press("Enter");
  await bob.see("bob@partner.test does not belong");

  await ann.press("Remove", ann.page.getByRole("listitem").filter({ hasText: "Ann Ash" }));
  await ann.press("Remove", ann.page.getByRole("dialog"));
  await ann.see("That would remove the last admin");
  await ann.press("Close");
  await ann.press("Sign out");
  await expect.poll(async () => (await paddock.listTokens()).items).toEqual([]);
});

test("a stranger and an unverified address are turned away, and leave nobody on the list", async () => {
  const before = await paddock.listPeople();
  await (await signIn("eve")).see("eve@elsewhere.test does not belong");
  await (await signIn("liar")).see("no verified email address");
  expect(await paddock.listPeople()).toEqual(before);
});

test("the command line signs in from an address that is pasted, manages people and tokens, and signs out", async () => {
  const env = { XDG_STATE_HOME: folderWith() };
  const auth = await beginAuth(env);
  // As on another computer, the browser comes back to a port on which the command does not listen.
  const browser = await open(auth.address.replace(/port=\d+/, `port=${new URL(url).port}`));
  await logIn(browser, "ann");
  await browser.page.waitForURL(/\?sign-in=/);
  auth.child.stdin.write(`${browser.page.url()}\r\n`);
  expect((await auth.ended).code).toBe(0);
  expect(await cli.json(["auth", "status"], { env })).toMatchObject({ person: "ann@acme.test", role: "admin" });
  await cli.ok(["people", "set", "group:/eng/web", "viewer"], { env });
  expect((await cli.ok(["people"], { env })).stdout).toMatch(/group:\/eng\/web +viewer/);
  await cli.ok(["people", "rm", "group:/eng/web"], { env });
  await cli.ok(["tokens", "create", "--name", "report", "--role", "viewer"], { env });
  expect((await cli.ok(["tokens"], { env })).stdout).toMatch(/report +ann@acme.test +viewer/);
  const asAdmin = { env: { PADDOCK_URL: platform.url, PADDOCK_TOKEN: platform.token } };
  expect((await cli.ok(["owners"], asAdmin)).stdout).toContain(paddock.owner);
  await cli.ok(["auth", "logout"], { env });
  expect((await paddock.listTokens()).items.filter(({ name }) => name.startsWith("Command line"))).toEqual([]);
});
