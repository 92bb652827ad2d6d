import type { Daemon } from "../feature.ts";
import { waitForPort } from "./ports.ts";
import { ProcessTable } from "./process-table.ts";

/** Background processes, and waits for their ports. */
export function mountProcesses(daemon: Daemon): void {
  const { routes, activity } = daemon;
  const table = new ProcessTable(daemon);

  routes.on("processes/watch", (query) => table.watch(query));
  routes.on("processes/start", ({ id, ...request }) => table.start(id, request));
  routes.on("processes/output", ({ id, ...query }) => table.get(id).read(query));
  routes.on("processes/unpace", ({ id }) => table.find(id)?.unpace());
  routes.on("processes/signal", ({ id, ...request }) => table.find(id)?.signal(request));
  routes.on("processes/kill", ({ id, graceMs }) => table.find(id)?.kill(graceMs));

  routes.on("processes/stdin", async (request) => {
    // It counts as use, but a write that is never read must not hold the sandbox awake.
    activity.hold()();
    await table.get(request.id).write(request);
  });

  routes.on("ports/wait", (wait, { outgoing }) => {
    const hasProcessGone = (): boolean => wait.process !== undefined && (table.find(wait.process)?.gone ?? true);
    return waitForPort(wait, hasProcessGone, outgoing);
  });
}
