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

test("the API reference needs no token, and its search leads to a call that can be copied", async () => {
  const { page, see } = await open("/docs", { permissions: ["clipboard-read", "clipboard-write"] });
  await see(`PADDOCK_URL=${platform.url}`);
  await page.getByText("Ctrl+K").first().click();
  const best = page.locator('[data-component-name="Search/SearchItem"]').first();
  for (const [words, operation] of Object.entries({
    "run command": "commands/exec",
    "delete sandbox": "sandboxes/delete",
  })) {
    await page.getByRole("textbox").last().fill(words);
    await expect.poll(() => best.getAttribute("href")).toBe(`#/${operation}`);
  }
  await best.click();
  const call = page.locator('[id="sandboxes/delete"]').getByTestId("right-panel");
  await call.getByRole("button", { name: "Copy", exact: true }).first().click();
  await expect
    .poll(() => page.evaluate(() => navigator.clipboard.readText()))
    .toMatch(/^curl -X DELETE "\S+\/\$SANDBOX"/);
});

test("the console follows the system's theme, until another is chosen", async () => {
  const { page, see, press } = await open("/", { colorScheme: "dark" });
  const brightness = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)));
  await see("Sign in to Paddock");
  expect(await brightness()).toBeLessThan(50);
  await press("Use the light theme");
  expect(await brightness()).toBeGreaterThan(200);
});
