import { once } from "node:events";
import { fileRoutes } from "../../src/protocol/api/files.ts";
import { parseFileCall } from "../../src/protocol/daemon/files.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import type { Daemon } from "../feature.ts";
import { launch } from "../launch/launch.ts";
import { nodeProgram } from "../launch/node-program.ts";
import { HelperProcess } from "./helper-process.ts";
import { relay } from "./relay.ts";

/** Root opens none of the agent's paths: it relays each call to a helper that runs as the agent. */
export function mountFiles({ routes, activity }: Daemon): void {
  const argv = nodeProgram("files/helper");
  let helper: HelperProcess | undefined;

  routes.onStream("files", async (exchange) => {
    const { incoming, outgoing } = exchange;
    if (fileRoutes[parseFileCall(String(incoming.url)).call].method !== "GET")
      activity.writers.add(once(outgoing, "close"));
    if (!helper?.usable()) {
      const replaced = helper?.end();
      // Not the sandbox's variables: a NODE_OPTIONS or PATH meant for the agent's programs would break it.
      helper = new HelperProcess(
        launch({ argv, cwd: "/", env: { PATH: "/usr/bin:/bin", LANG: "C.UTF-8" }, user: "agent" }),
      );
      await replaced;
    }
    await relay(helper, exchange, limits.fileSilenceMs);
  });
}
