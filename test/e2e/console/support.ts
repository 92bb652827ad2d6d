import { setTimeout as delay } from "node:timers/promises";
import { afterAll, afterEach, expect } from "vitest";
import { launchBrowser } from "../support/browser.ts";
import { platform } from "../support/paddock.ts";
import { degrade } from "./networks.ts";

const DOUBLE_CLICK_MS = 300;

/** A browser for a test file. A test fails if a page throws, breaks its policy or calls another origin. */
export async function consoleBrowser() {
  const browser = await launchBrowser();
  const faults = [];
  afterEach(() => expect(faults.splice(0)).toEqual([]));
  afterAll(() => browser.close());

  /** Opens a path of the console in a profile of its own. `at` is where to go once signed in, and `network` one of `NETWORKS`. */
  return async function open(path, { at, network = "fast", ...options } = {}) {
    const context = await browser.newContext({ baseURL: platform.url, ...options });
    context.setDefaultTimeout(60_000);
    const page = await context.newPage();
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on(
      "console",
      (message) => /Content.Security.Policy|Trusted/i.test(message.text()) && faults.push(message.text()),
    );
    page.on("request", (request) => request.url().includes(platform.url) || faults.push(request.url()));
    await degrade(context, network);
    await page.addInitScript(() => addEventListener("click", () => (window.clicks = (window.clicks ?? 0) + 1)));
    await page.goto(path);
    if (at) {
      await page.getByText("Sign out").waitFor();
      await page.goto(`/#${at}`);
    }
    const clicks = () => page.evaluate(() => window.clicks);
    return {
      page,
      /** Waits until the text is on the page. */
      see: (text) => page.getByText(text).first().waitFor(),
      /** Clicks a button, and again if it moved just then and so ignored the click. */
      async press(name, within = page) {
        const before = await clicks();
        do await within.getByRole("button", { name, exact: true }).click();
        while ((await clicks()) === before);
      },
      /** Two clicks at one spot, as far apart as a slow double click's. The browser counts each as a single one. */
      async doubleClick(name, within = page) {
        const button = within.getByRole("button", { name, exact: true }).first();
        const before = await clicks();
        let spot;
        do {
          await button.click({ trial: true });
          const { x, y, width, height } = await button.boundingBox();
          spot = [x + width / 2, y + height / 2];
          const first = page.mouse.click(...spot);
          await Promise.all([first, delay(DOUBLE_CLICK_MS).then(() => page.mouse.click(...spot))]);
        } while ((await clicks()) === before);
      },
      fill: (label, text) => page.getByLabel(label, { exact: true }).fill(text),
      tab: (name) => page.getByRole("tab", { name }).click(),
    };
  };
}
