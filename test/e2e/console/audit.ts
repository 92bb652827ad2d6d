import axe from "axe-core";
import { expect } from "vitest";

const PHONE = { width: 390, height: 800 };
const DESKTOP = { width: 1280, height: 800 };

/** Expects axe to find nothing wrong with the page as it is, and nothing to be cut off at a phone's width. */
export async function audit(page) {
  await expectNone(page, accessibilityFaults);
  await atWidth(page, PHONE, () => expectNone(page, overflows));
}

/** As `audit`, at both widths and in both themes. */
export async function auditEveryLook(page) {
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    for (const viewport of [PHONE, DESKTOP]) {
      await atWidth(page, viewport, async () => {
        await expectNone(page, accessibilityFaults);
        await expectNone(page, overflows);
      });
    }
  }
}

async function atWidth(page, viewport, look) {
  const before = page.viewportSize();
  await page.setViewportSize(viewport);
  await look();
  await page.setViewportSize(before);
}

/** It looks again, since the page goes on changing while it is looked at. */
function expectNone(page, faultsOf) {
  return expect.poll(() => faultsOf(page), { message: page.url() }).toEqual([]);
}

async function accessibilityFaults(page) {
  if (await page.evaluate(() => !window.axe)) await page.evaluate(`${axe.source}; undefined`);
  return page.evaluate(async () => {
    if (document.querySelector(".loading")) return ["It is still loading."];
    const { violations } = await window.axe.run({ preload: false, resultTypes: ["violations"] });
    return violations.flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => [id, html, failureSummary]));
  });
}

/** A card clips what does not fit, so a page that does not scroll sideways may still have lost a control. */
function overflows(page) {
  return page.evaluate(() => {
    const parts = document.querySelectorAll("a, .button, input, select, textarea, [role=tab], h1, h2, p, .badge");
    const cut = [...parts].filter((part) => part.getBoundingClientRect().right > innerWidth && !part.closest(".xterm"));
    if (document.documentElement.scrollWidth > innerWidth) cut.push(document.documentElement);
    return cut.map((part) => part.outerHTML.slice(0, 200));
  });
}
