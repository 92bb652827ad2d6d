import { expect, test } from "vitest";
import { platform } from "../support/paddock.ts";
import { audit } from "./audit.ts";
import { everySection, tours, tourWorld } from "./touring.ts";

const audited = new Set();

/** Each screen is audited once. test/slow/console-screens.test.ts audits every state of it, in every look. */
async function auditOnce(page, screen) {
  if (audited.has(screen)) return;
  audited.add(screen);

  await audit(page);
}

const world = await tourWorld(async (page, screen, { asks }) => {
  // A page of the owner's has most to show when something on it is about to be deleted.
  if (asks || /\/|consent/.test(screen)) await auditOnce(page, screen);
});

const { heavy, light } = Object.groupBy(Object.keys(tours), (name) =>
  /sandbox|task|environment/.test(name) ? "heavy" : "light",
);

test.for(heavy)("a double click on any control that acts acts once: %s", { timeout: 300_000 }, (name) =>
  tours[name](world),
);

// These start no container and mostly wait, for a button to settle or a call to be repeated. So three go side by side.
test("a double click acts once on the owner's pages too", { timeout: 300_000 }, async () => {
  const toCome = light.values();
  async function takeTours() {
    for (const name of toCome) await tours[name](world);
  }
  await Promise.all([takeTours(), takeTours(), takeTours()]);
});

test("the keyboard reaches each page of the owner's, and each passes the audit", async () => {
  // An owner of its own goes first, since the admin token is also shown what all the other tests are doing.
  const { paddock } = await world.newTeam();
  const own = await world.open(`/#token=${(await paddock.createToken()).token}`);
  for await (const screen of everySection(own)) await auditOnce(own.page, screen);

  const admin = await world.open("/");
  await admin.see("Sign in to Paddock");
  await audit(admin.page);
  await admin.fill("Token", platform.token);
  await admin.page.keyboard.press("Enter");
  for await (const screen of everySection(admin)) await auditOnce(admin.page, screen);
  expect([...audited]).toEqual(expect.arrayContaining(["tasks", "tokens", "owners"]));
});
