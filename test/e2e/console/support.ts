import { setTimeout as delay } from "node:timers/promises";
import { afterAll, afterEach, beforeEach, expect } from "vitest";
import { launchBrowser } from "../support/browser.ts";
import { platform } from "../support/paddock.ts";
import { degrade } from "./networks.ts";

const DOUBLE_CLICK_MS = 300;

/**
 * A browser for a test file. A test fails if a page throws, breaks its policy or calls an unlisted origin. What a test
 * opens is closed after it.
 */
export async function consoleBrowser(origins = [platform.url]) {
  const browser = await launchBrowser();
  const faults = [];
  let shared;
  beforeEach(() => {
    shared = browser.contexts();
  });
  afterEach(async () => {
    for (const context of browser.contexts().filter((each) => !shared.includes(each))) {
      await context.unrouteAll({ behavior: "ignoreErrors" });
      await context.close();
    }
    expect(faults.splice(0)).toEqual([]);
  });
  afterAll(() => browser.close());

  /** Opens a path of the console in a profile of its own. `at` is where to go once signed in, and `network` one of `NETWORKS`. */
  return async function open(path, { at, network, ...options } = {}) {
    // With no GPU, a spinner that turns takes a tenth of a core.
    const context = await browser.newContext({ baseURL: origins[0], reducedMotion: "reduce", ...options });
    context.setDefaultTimeout(60_000);
    const page = await context.newPage();
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on(
      "console",
      (message) => /Content.Security.Policy|Trusted/i.test(message.text()) && faults.push(message.text()),
    );
    page.on(
      "request",
      (request) => origins.some((origin) => request.url().includes(origin)) || faults.push(request.url()),
    );
    if (network) await degrade(context, network);
    await page.addInitScript(noteClicks);
    await page.goto(path);
    if (at) {
      await page.getByText("Sign out").waitFor();
      await page.goto(`/#${at}`);
    }
    return handsOn(page);
  };
}

/** Runs in the page. A click that the console ignores does not get this far. */
function noteClicks() {
  window.clicks = [];
  addEventListener("click", ({ detail, clientX: x, clientY: y, timeStamp }) => {
    if (detail > 0) window.clicks.push({ x, y, at: performance.timeOrigin + timeStamp });
  });
}

/** Runs in the page. Playwright would wait for this too, but looks only twice a second. */
async function untilSteady(button) {
  while (button.isConnected && button.ariaDisabled) await new Promise((done) => setTimeout(done, 20));
}

function handsOn(page) {
  const takeClicks = () => page.evaluate(() => window.clicks.splice(0));

  /** Clicks, and again if the button moved just then and so ignored the click. */
  async function click(button) {
    await takeClicks();
    for (;;) {
      await button.evaluate(untilSteady);
      await button.click();
      const [taken] = await takeClicks();
      if (taken) return taken;
    }
  }

  return {
    page,
    /** Waits until the text is on the page. */
    see: (text) => page.getByText(text).first().waitFor(),
    press: (name, within = page) => click(within.getByRole("button", { name, exact: true })),
    /** Two clicks at one spot, as far apart as a slow double click's, and expects the second to do nothing. */
    async doubleClick(text, within = page) {
      const buttons = within.getByRole("button").filter({ hasText: new RegExp(`^${text}$`) });
      const { x, y, at } = await click(buttons.first());
      await delay(DOUBLE_CLICK_MS);
      // It carries its own time, as a real one does, so a busy machine cannot turn it into a later, deliberate click.
      const second = { x, y, button: "left", clickCount: 1, timestamp: (at + DOUBLE_CLICK_MS) / 1000 };
      const mouse = await page.context().newCDPSession(page);
      for (const type of ["mousePressed", "mouseReleased"])
        await mouse.send("Input.dispatchMouseEvent", { type, ...second });
      await mouse.detach();
      expect(await takeClicks(), `the second click on ${text}`).toEqual([]);
    },
    fill: (label, text) => page.getByLabel(label, { exact: true }).fill(text),
    choose: (label, value) => page.getByRole("combobox", { name: label, exact: true }).selectOption(value),
    follow: (name) => click(page.getByRole("link", { name }).first()),
    tab: (name) => click(page.getByRole("tab", { name })),
  };
}
