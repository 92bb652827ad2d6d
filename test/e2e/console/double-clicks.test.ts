import { expect, test } from "vitest";
import { taskWorld } from "../tasks/support.ts";
import { consoleBrowser } from "./support.ts";

// A tour is one user's way through some screens, which presses each control that acts with `once`.
// test/node/console/controls.test.ts fails if the console has such a control that no tour presses.
const tours = import.meta.glob("./tours/*.ts", { eager: true, import: "default" });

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
      await doubleClick(verb, within);
      if (asks) await doubleClick(verb, page.getByRole("dialog"));
      await expect.poll(() => answered.at(-1), { interval: 50, message: verb }).toMatch(call);
      expect(answered.splice(0).filter((each) => call.test(each))).toHaveLength(1);
    },
    stage: (words) => page.getByRole("listitem", { name: words }).waitFor({ timeout: 120_000 }),
  };
}

test.for(Object.keys(tours))("a double click on any control that acts acts once: %s", { timeout: 300_000 }, (name) =>
  tours[name]({ ...world, visit }),
);
