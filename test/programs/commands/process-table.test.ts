import { rmSync } from "node:fs";
import { afterAll, expect, test, vi } from "vitest";
import { Activity } from "../../../daemon/activity.ts";
import { ProcessTable } from "../../../daemon/commands/process-table.ts";
import { homes } from "../agents/stand-ins.ts";

vi.mock("../../../daemon/launch/launch.ts", () => import("../agents/stand-ins.ts"));
afterAll(() => rmSync(homes, { recursive: true }));

test("a start that arrives twice is one process, and the table says which", async () => {
  const table = new ProcessTable({
    bootId: "boot",
    environment: { cwd: "/workspace", variables: () => ({}) },
    activity: new Activity(),
  });
  const start = () => table.start("p", { argv: ["/bin/true"], keepAwakeMs: 0 });
  const [first, second] = await Promise.all([start(), start()]);
  expect(second).toEqual(first);
  expect((await table.watch({ waitMs: 0 })).processes).toMatchObject([{ id: "p", started: first }]);
});
