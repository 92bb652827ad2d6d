import { afterAll, beforeAll, expect, test } from "vitest";
import { launchBrowser } from "../support/browser.ts";
import { newOwner } from "../support/paddock.ts";
import { at, bare, serveVite, startApp } from "./support.ts";

const paddock = newOwner();
let browser;
let sandbox;

beforeAll(async () => {
  [browser, sandbox] = await Promise.all([launchBrowser(), paddock.create()]);
  await startApp(sandbox, 3000);
});
afterAll(() => browser?.close());

test("a Vite app with no configuration reloads a module in place when its file is written", async () => {
  const module = (word) => `document.querySelector("h1").textContent = "${word}"; import.meta.hot.accept();`;
  await sandbox.writeFile({ path: "site/index.html", body: '<h1></h1><script type="module" src="/main.js"></script>' });
  await sandbox.writeFile({ path: "site/main.js", body: module("first") });
  await serveVite(sandbox);

  const preview = await sandbox.createPreview({ port: 5173 });
  const page = await browser.newPage();
  const connected = page.waitForEvent("console", {
    predicate: (line) => line.text() === "[vite] connected.",
    timeout: 60_000,
  });
  await page.goto(preview.url);
  await connected;
  await expect.poll(() => page.textContent("h1")).toBe("first");
  expect(await page.evaluate("window.kept = true; [location.href, document.cookie, document.referrer]")).toEqual([
    bare(preview),
    "",
    "",
  ]);

  for (const word of ["second", "third"]) {
    await sandbox.writeFile({ path: "site/main.js", body: module(word) });
    await expect.poll(() => page.textContent("h1")).toBe(word);
  }
  expect(await page.evaluate("window.kept")).toBe(true);
});

test("one preview's page cannot use another's cookie, but can frame it when given its link", async () => {
  const [mine, other] = [await sandbox.createPreview({ port: 3000 }), await sandbox.createPreview({ port: 3000 })];
  const page = await browser.newPage();
  const frame = (src) =>
    page.evaluate((src) => document.body.append(Object.assign(document.createElement("iframe"), { src })), src);
  const headingOf = (index) => page.frameLocator("iframe").nth(index).locator("h1").textContent();
  await page.goto(at(other, "/page"));
  await page.goto(at(mine, "/page"));

  // From here on the browser holds the other's cookie for use under this very page.
  await frame(at(other, "/page"));
  expect(await headingOf(0)).toBe("The app");
  await frame(bare(other, "/page"));
  expect(await headingOf(1)).toBe("This preview is private");

  const reach = (url) =>
    page.evaluate(async (url) => {
      const socket = new WebSocket(`${url}socket`);
      const opened = new Promise((resolve) => {
        socket.onopen = socket.onerror = ({ type }) => resolve(type === "open");
      });
      const [reply] = await Promise.allSettled([fetch(url, { credentials: "include" })]);
      return { fetched: reply.value?.ok === true, opened: await opened };
    }, url);
  expect(await reach(bare(mine))).toEqual({ fetched: true, opened: true });
  expect(await reach(bare(other))).toEqual({ fetched: false, opened: false });

  await page.goto(bare(other, "/page"));
  expect(await page.textContent("h1")).toBe("The app");
});
