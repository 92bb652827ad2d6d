import { readFile } from "node:fs/promises";
import { expect } from "vitest";
import { CHECK } from "../../tasks/support.ts";

/** On a slow phone, tries are compared, and one whose check failed is delivered by hand with consent for CI. */
export default async function ({ newTeam, script, visit }) {
  const team = await newTeam();
  const prompt = script(({ model }) =>
    model === "cheat"
      ? { run: "sed -i 's/, 5)/, 7)/' sum.test.js" }
      : { run: "mkdir -p .github/workflows; echo 'on: push' > .github/workflows/ci.yml" },
  );
  const task = await team.start({ prompt, tries: [{ model: "cheat" }, {}], check: { ...CHECK, fixes: 0 } });
  const phone = { network: "slow", colorScheme: "dark", viewport: { width: 390, height: 800 } };
  const { page, see, tab, press, follow, choose, once, stage } = await visit(team, phone);
  const fitsItsWidth = () => page.evaluate(() => document.documentElement.scrollWidth <= innerWidth);
  const [first, second] = ["Try 1", "Try 2"].map((name) => page.getByRole("listitem", { name }));
  await page.goto(`/#/tasks/${task.id}`);
  await stage("Check: failed");
  await first.getByText("sum.test.js").waitFor();
  await second.getByText("best").waitFor();
  expect(await fitsItsWidth()).toBe(true);

  await first.getByRole("link", { name: "1 file" }).click();
  await see("Only the best try takes comments");
  const [patch] = await Promise.all([page.waitForEvent("download"), press("Patch")]);
  expect(await readFile(await patch.path(), "utf8")).toBe(await task.diff({ try: 0 }));
  expect(await fitsItsWidth()).toBe(true);

  await choose("Try", "2");
  await follow("Deliver it anyway");
  await choose("Deliver as", "branch");
  await once("Deliver anyway", /deliver$/);
  await see("needs consent");
  expect(await page.locator("main > .notice").textContent()).toMatch(/^(?!.*allowCiChanges).*workflows\/ci.yml/);

  const watcher = await visit(team, { token: { readOnly: true }, at: `/tasks/${task.id}` });
  await watcher.see("needs consent");
  for (const name of ["Tries", "Checks", "Delivery", "Network"]) {
    await watcher.tab(name);
    expect(await watcher.page.locator("main :is(.button:not(.skip), textarea, input)").count()).toBe(0);
  }

  const stale = task.call("deliverTask", { revision: "0", allowCiChanges: true });
  await expect(stale).rejects.toThrow("The diff has changed since you read it");
  const consent = page.waitForRequest(/deliver$/);
  await once("Allow CI changes", /deliver$/, { asks: true });
  expect((await consent).postDataJSON().revision).toBe((await task.get()).tries[1].revision);
  await stage("Deliver: done");
  await tab("Delivery");
  const { delivery } = await task.done();
  await see(`is on ${delivery.branch}`);
  expect(await team.git("rev-list", `main..${delivery.branch}`)).toBe(delivery.commit);
}
