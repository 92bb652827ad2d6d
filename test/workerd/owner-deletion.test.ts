import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { newTeam } from "./support/team.ts";

test("a deletion whose last step is repeated after a reset spares the next owner of that name", async () => {
  const team = newTeam();
  await team.put("ann@acme.test", "admin");
  await runInDurableObject(env.DELETIONS.getByName(team.owner), async (deletion, { storage }) => {
    storage.kv.put("paddock:deletion", { format: 1, owner: team.owner, startedAt: "", step: "records" });
    await deletion.alarm();
    expect(storage.kv.get("paddock:deletion")).toBeUndefined();
  });
  expect(await team.people()).toMatchObject([{ who: "ann@acme.test" }]);
});
