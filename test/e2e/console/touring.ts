import { expect } from "vitest";
import { taskWorld } from "../tasks/support.ts";
import { consoleBrowser } from "./support.ts";

// A tour is one user's way through some screens, which presses each control that acts with `once`.
// test/node/console/controls.test.ts fails if the console has such a control that no tour presses.
export const tours = import.meta.glob("./tours/*.ts", { eager: true, import: "default" });

/**
 * What a tour is given. Await it at the top of a test file. `inspect` gets the page before each press and on each tab,
 * with a name for the screen that leaves out ids, and whether the press will ask first.
 */
export async function tourWorld(inspect) {
  const world = await taskWorld();
  const open = await consoleBrowser();

  /** Signs in as a team's owner, at `at`. Every reply to an action is lost at first, unless `network` says otherwise. */
  async function visit({ paddock }, { token: rights = {}, ...options } = {}) {
    const { token } = await paddock.createToken(rights);
    const hands = await open(`/#token=${token}`, { at: "/", network: "lossy", ...options });
    const { page, doubleClick } = hands;
    const answered = [];
    page.on("response", (response) => {
      const call = `${response.request().method()} ${new URL(response.url()).pathname}`;
      if (!/^GET|ticket/.test(call)) answered.push(call);
    });
    return {
      ...hands,
      /** Double-clicks a control, and with `asks` the button of its dialog too. `call` fits the last call that it makes. */
      async once(verb, call, { within = page, asks = false } = {}) {
        expect(answered, `calls before ${verb}`).toEqual([]);
        await within.getByRole("button").filter({ hasText: verb }).first().waitFor();
        await inspect(page, screenOf(page), { asks });
        await doubleClick(verb, within);
        if (asks) await doubleClick(verb, page.getByRole("dialog"));
        await expect.poll(() => answered.at(-1), { interval: 50, message: verb }).toMatch(call);
        expect(answered.splice(0).filter((each) => call.test(each))).toHaveLength(1);
      },
      async tab(name) {
        await hands.tab(name);
        await inspect(page, screenOf(page), {});
      },
      stage: (words) => page.getByRole("listitem", { name: words }).waitFor({ timeout: 120_000 }),
    };
  }
  return { ...world, open, visit };
}

/** Such as `webhooks`, or `sandboxes/files` for that tab of any sandbox. */
function screenOf(page) {
  const [, section, id, tab = "changes"] = new URL(page.url()).hash.split("?")[0].split("/");
  return id ? `${section}/${tab}` : section || "tasks";
}

/** Goes to each page of src/console/sections.tsx, by the links that the admin token is shown, and yields its name. */
export async function* everySection({ page, see }) {
  await see("Sign out");
  const links = page.locator("main > nav a");
  const visited = new Set();
  for (;;) {
    await links.first().waitFor();
    const places = await links.evaluateAll((all) => all.map((link) => link.getAttribute("href")));
    const next = places.find((place) => !visited.has(place));
    if (!next) return;
    visited.add(next);
    const link = page.locator(`main > nav a[href="${next}"]`).first();
    await link.press("Enter");
    await link.and(page.locator("[aria-current=true]:focus")).waitFor();
    yield screenOf(page);
  }
}
