import { launch } from "puppeteer-core";
import { expect } from "vitest";
import { installMissing } from "../../scripts/local/debian.ts";
import { run } from "../../scripts/local/shell.ts";
import { startUpstream } from "../../scripts/mocks/upstream.ts";

/** A page in Debian's Firefox, which talks only to loopback. Playwright needs commands that this release lacks. */
export async function openFirefox() {
  await installMissing({ "firefox-esr": "firefox-esr" }, "for the browser tests");
  // All that is not for loopback goes to this proxy, which refuses it.
  const proxy = await startUpstream((_, response) => response.writeHead(502).end());
  const port = Number(new URL(proxy.url).port);
  const browser = await launch({
    browser: "firefox",
    executablePath: await run(["sh", "-c", "command -v firefox-esr"]),
    defaultViewport: { width: 1280, height: 800 },
    extraPrefsFirefox: {
      "network.dns.forceResolve": "127.0.0.1",
      "network.proxy.type": 1,
      "network.proxy.failover_direct": false,
      "network.proxy.http": "127.0.0.1",
      "network.proxy.http_port": port,
      "network.proxy.ssl": "127.0.0.1",
      "network.proxy.ssl_port": port,
    },
  });
  const page = await browser.newPage();
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  await page.evaluateOnNewDocument(() => addEventListener("click", () => (window.clicked = true)));

  /** Where the control with this text or name is, once it would take a click. */
  function spotOf(name) {
    const control = [...document.querySelectorAll("button, label, input, textarea")].find(
      (each) => each.textContent.trim() === name || each.name === name,
    );
    window.clicked = false;
    control?.scrollIntoView({ block: "nearest" });
    const box = control?.ariaDisabled ? undefined : control?.getBoundingClientRect();
    return box && [box.x + box.width / 2, box.y + box.height / 2];
  }

  async function click(name) {
    const spot = await page.evaluate(spotOf, name);
    if (spot) await page.mouse.click(...spot);
    return page.evaluate(() => window.clicked);
  }

  const press = async (name) => await expect.poll(() => click(name), { message: name }).toBe(true);
  const textIn = (selector) => page.evaluate((within) => document.querySelector(within)?.textContent ?? "", selector);
  return {
    page,
    errors,
    press,
    see: async (text, within = "body") => await expect.poll(() => textIn(within)).toContain(text),
    async fill(name, text) {
      await press(name);
      await page.keyboard.type(text);
    },
    close: () => browser.close().finally(proxy.close),
  };
}
