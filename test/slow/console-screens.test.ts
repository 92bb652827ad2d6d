import { test } from "vitest";
import { auditEveryLook } from "../e2e/console/audit.ts";
import { everySection, tours, tourWorld } from "../e2e/console/touring.ts";
import { platform } from "../e2e/support/paddock.ts";

const world = await tourWorld(auditEveryLook);

test.for(Object.keys(tours))("each state passes the audit in every look: %s", { timeout: 900_000 }, (name) =>
  tours[name](world),
);

test("each page of the owner's passes the audit in every look", async () => {
  const admin = await world.open(`/#token=${platform.token}`);
  for await (const _ of everySection(admin)) await auditEveryLook(admin.page);
});
