import { setTimeout as delay } from "node:timers/promises";
import { afterAll, expect, test } from "vitest";
import { startUpstream } from "../../../scripts/mocks/upstream.ts";
import { serveVite } from "../previews/support.ts";
import { newSession, ownerWithModel, pause } from "../support/agents.ts";
import { dropReply, NETWORKS } from "./networks.ts";
import { consoleBrowser } from "./support.ts";

const { paddock, script } = await ownerWithModel();
const sandbox = await paddock.create({ name: "true" });
await sandbox.snapshots("fail");
const session = await newSession(sandbox, { agent: "claude" });
const { token } = await paddock.createToken();
const browser = await consoleBrowser();
const site = await startUpstream((_, response) => response.end("the site's page"));
afterAll(() => site.close());

const open = (tab, options) =>
  browser(`/#token=${token}`, { at: `/sandboxes/${sandbox.id}/${tab}?session=${session.id}`, ...options });

const timesSent = async (prompt) => (await session.transcript()).filter(({ text }) => text === prompt).length;

test.each(NETWORKS)(
  "on a %s network, a draft survives and is sent once, and changes made elsewhere show",
  async (network) => {
    const { page, see, fill, tab } = await open("previews", { network });
    const prompt = script({ say: `Over a ${network} one.` });
    await fill("Prompt", prompt);
    await page.reload();
    await page.getByLabel("Prompt").press("Enter");
    await see(`Over a ${network} one.`);
    await expect.poll(() => page.getByLabel("Prompt").inputValue()).toBe("");
    expect(await timesSent(prompt)).toBe(1);

    const preview = await sandbox.createPreview({ port: 4000 });
    await see("Port 4000");
    await sandbox.revokePreview({ id: preview.id });
    await see("No previews");
    await sandbox.update({ budget: { tokens: 70_000 + 1000 * NETWORKS.indexOf(network) } });
    await see(`of ${70 + NETWORKS.indexOf(network)}K tokens`);
    await tab("Network");
    await sandbox.allowHosts({ hosts: [`${network}.test`] });
    await see(`${network}.test`);
    await page.goBack();
    await see("No previews");
  },
);

test("a prompt whose replies are all lost runs once, though it is sent again after a reload", async () => {
  const { page, see, fill } = await open("previews");
  const prompt = script({ say: "Just once." });
  await page.route("**/turns", (route) => (route.request().method() === "POST" ? dropReply(route) : route.fallback()));
  await fill("Prompt", prompt);
  await page.keyboard.press("Enter");
  await see("Paddock did not answer");
  await page.unrouteAll();
  await page.reload();
  await see("Just once.");
  await page.getByLabel("Prompt").press("Enter");
  await expect.poll(() => page.getByLabel("Prompt").inputValue()).toBe("");
  expect(await timesSent(prompt)).toBe(1);
});

test("a page that was offline while a turn ended says so once, and catches up", async () => {
  const { page, see } = await open("previews");
  const { step, reached, go } = pause({
    say: "R&amp;D is [done][1], see [a file](src/a.js).\n\n[1]: https://docs.test/",
  });
  const turn = await session.submit(script(step));
  await Promise.all([reached, see("Working…")]);
  await page.context().setOffline(true);
  go();
  await session.ended(turn);
  // Long enough for every read and stream to have failed several times.
  await Promise.all([see("Paddock is not answering"), delay(12_000)]);
  expect(
    await page
      .getByRole("alert")
      .filter({ hasText: /answer|connection/ })
      .count(),
  ).toBe(0);
  await page.context().setOffline(false);
  await see("R&D is done, see a file (src/a.js).");
  await page
    .getByText(/Working…|not answering/)
    .first()
    .waitFor({ state: "detached" });
  expect(await page.getByText("[1]:").count()).toBe(0);
});

test("a denied host keeps its row when another is denied, and answers once it is allowed", async () => {
  const host = `${new URL(site.url).port}.loopback.test`;
  const { page, see } = await open("network", { network: "slow" });
  await sandbox.sh(`curl -s http://${host}/`);
  // The pointer rests on its button.
  await page.getByRole("button", { name: `Allow ${host}` }).click({ trial: true });
  await page.getByRole("button", { name: `Allow ${host}` }).hover();
  await sandbox.sh("curl -s http://other.test/");
  const hosts = page.getByRole("list", { name: "Hosts" }).locator("code");
  await expect.poll(async () => (await hosts.allTextContents()).slice(-2)).toEqual([host, "other.test"]);
  await page.mouse.down();
  await page.mouse.up();
  await expect.poll(async () => (await sandbox.get()).egress.allow.at(-1)).toBe(host);
  expect(await sandbox.sh(`curl -s http://${host}/`)).toBe("the site's page");
  await see("200");
  expect((await sandbox.exec({ command: "curl -sk https://closed.test:8443/" })).exitCode).not.toBe(0);
  expect(JSON.stringify(await sandbox.audit())).not.toContain("closed.test");
  await see("Every other port is closed, and a try at one is not listed.");
});

test("at a phone's width, the chosen tab and a host's whole name are in view", async () => {
  const host = "telemetry.some-vendor.test";
  await sandbox.sh(`curl -s http://${host}/`);
  const { page } = await open("network", { viewport: { width: 390, height: 800 } });
  const name = await page.getByRole("list", { name: "Requests" }).getByText(host).boundingBox();
  const tab = await page.getByRole("tab", { name: "Network" }).boundingBox();
  expect(name.height).toBeLessThan(25);
  expect(tab.x + tab.width).toBeLessThan(390);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
});

test("a sleep asks first, keeps a queued prompt, and is undone by no read and no open preview", async () => {
  await sandbox.snapshots("work");
  await sandbox.registerCheckout({ install: false });
  await sandbox.writeFile({ path: "site/index.html", body: "<h1>The app</h1>" });
  await sandbox.writeFile({ path: ".gitignore", body: "node_modules\n" });
  await serveVite(sandbox);
  const { page, see, press, fill } = await open("changes", { network: "slow" });
  const preview = await page.context().newPage();
  const connected = preview.waitForEvent("console", (line) => line.text() === "[vite] connected.");
  const served = await preview.goto((await sandbox.createPreview({ port: 5173 })).url);
  await connected;
  expect(served.headers()["cache-control"]).toBe("private, no-cache");

  const { step, reached, go } = pause();
  await session.submit(script(step));
  await reached;
  await fill("Prompt", script({ say: "It ran after all." }));
  const transcript = page.getByRole("log", { name: "Transcript" });
  await see("Working…");
  await transcript.evaluate((log) => log.scrollTo(0, 0));
  await press("Queue");
  await page.locator(".unsent").waitFor();
  await expect
    .poll(() => transcript.evaluate((log) => log.scrollHeight - log.scrollTop - log.clientHeight))
    .toBeLessThan(2);

  // Reads that pages began before the sleep, and that arrive after it: of Changes, and of Files in a second window.
  const asleep = Promise.withResolvers();
  const READS = [/git\/status/, /\/files\/stat/];
  const second = await page.context().newPage();
  for (const read of READS) await page.context().route(read, (route) => asleep.promise.then(() => route.fallback()));
  await Promise.all([second.waitForRequest(READS[1]), second.goto(`/#/sandboxes/${sandbox.id}/files`)]);
  await Promise.all([page.waitForRequest(READS[0]), page.reload()]);
  // Vite's page asks again and again for its server, once it has lost it.
  const lost = preview.waitForEvent("console", (line) => line.text().includes("server connection lost"));
  await press("Sleep");
  await press("Sleep", page.getByRole("dialog"));
  await Promise.all([lost, second.getByText("This sandbox is asleep").waitFor()]);
  const late = second.waitForResponse(READS[1]);
  asleep.resolve();
  expect((await late).status()).toBe(403);
  await see("These are its saved changes.");
  await see("The app");
  expect(await preview.evaluate(async () => (await fetch("/ping")).status)).toBe(503);
  await preview.evaluate(
    () => new Promise((closed) => (new WebSocket(`ws://${location.host}/`, "vite-ping").onclose = closed)),
  );
  expect((await sandbox.get()).state).toBe("sleeping");
  await Promise.all([preview.close(), second.close()]);

  go();
  await press("Send again");
  await see("It ran after all.");
});
