import { readFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { newOwner, platform } from "../support/paddock.ts";
import { consoleBrowser } from "./support.ts";

const [paddock, stranger] = [newOwner(), newOwner()];
const open = await consoleBrowser();

test("a link signs in until the token is revoked, and leaves it in no address, cookie or log", async () => {
  const { id, token } = await paddock.createToken();
  const { page, see } = await open(`/#token=${token}`);
  await see("Sign out");
  expect(page.url()).toBe(`${platform.url}/`);
  await page.reload();
  await see(paddock.owner);
  expect(await page.context().cookies()).toEqual([]);
  expect(await readFile(platform.logFile, "utf8")).not.toContain(token);

  await page.goto("/#/sandboxes/gone");
  await see("There is no such sandbox");
  await page.getByRole("link", { name: "All sandboxes" }).click();
  await see("No sandboxes yet");
  await paddock.revokeToken({ id });
  await see("This token is unknown, revoked or expired.");
  await see("Sign in to Paddock");
});

test("a pasted token signs in, a stranger's link does not take over, and signing out forgets it", async () => {
  const { page, see, fill, press } = await open("/");
  await fill("Token", "wrong");
  await page.keyboard.press("Enter");
  await see("This token is unknown");
  await fill("Token", ` ${(await paddock.createToken({ readOnly: true })).token} `);
  await page.keyboard.press("Enter");
  await see(`${paddock.owner} · read-only`);
  expect(await page.locator("main form").count()).toBe(0);

  await page.goto(`/#token=${(await stranger.createToken()).token}`);
  await see("Switch owner?");
  await press("Stay");
  await see(`${paddock.owner} · read-only`);

  await press("Sign out");
  await see("Sign in to Paddock");
  expect(await page.evaluate(() => localStorage.length)).toBe(0);
});

test("a link with fewer rights asks before it replaces a sign-in, and a dead one says so", async () => {
  const { page, see, press } = await open(`/#token=${(await paddock.createToken()).token}`);
  await see("Sign out");
  await page.goto(`/#token=${(await paddock.createToken({ readOnly: true })).token}`);
  await see("Replace your sign-in?");
  await press("Stay");
  await page.goto("/#token=dead");
  await see("That sign-in link did not work.");
  expect(await page.locator(".owner").textContent()).toBe(paddock.owner);
});

test("a read-only token is told that it cannot wake a sandbox, and its open page signs out at its revocation", async () => {
  const sandbox = await stranger.create();
  await sandbox.sleep();
  const { id, token } = await stranger.createToken({ readOnly: true, sandbox: sandbox.id });
  const { page, see, tab } = await open(`/#token=${token}`);
  await tab("Files");
  await see("A read-only token cannot wake it.");
  expect(await page.getByRole("button", { name: "Wake it" }).count()).toBe(0);
  await stranger.revokeToken({ id });
  await see("Sign in to Paddock");
});

test("the API reference needs no token, shows every operation, and follows the system's theme", async () => {
  const { paths } = await (await fetch(`${platform.url}/openapi.json`)).json();
  const { page, fill, press } = await open("/docs", { colorScheme: "dark" });
  await page.locator("#exec").getByText("maxOutputBytes").waitFor();
  await page.locator("#exec").getByText('"command":"npm test"').waitFor();
  const shown = () => page.locator("section article").evaluateAll((all) => all.map(({ id }) => id).sort());
  const operations = Object.values(paths).flatMap(Object.values);
  expect(await shown()).toEqual(operations.map(({ operationId }) => operationId).sort());
  await fill("Search", "WHOAMI");
  await expect.poll(shown).toEqual(["whoAmI"]);
  await fill("Search", "delete sandbox");
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await press("Copy", page.locator("section article").first());
  expect(await page.evaluate(() => navigator.clipboard.readText())).toMatch(/^curl -X DELETE "\S+\/\$SANDBOX"/);

  const brightness = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)));
  expect(await brightness()).toBeLessThan(50);
  await press("Use the light theme");
  expect(await brightness()).toBeGreaterThan(200);
});
