import { text } from "node:stream/consumers";
import { DAEMON_PROTOCOL } from "../src/protocol/daemon/control.ts";
import { PaddockError } from "../src/protocol/errors.ts";
import type { Daemon } from "./feature.ts";

/** The routes by which the object runs the container. With a `refusal`, it serves no other. */
export function mountControl({ routes, activity, environment }: Daemon, refusal: string | undefined): void {
  let stopping = false;
  // The platform allows minutes between TERM and KILL. Exiting would throw the disk away unsaved.
  process.on("SIGTERM", () => {
    stopping = true;
  });

  // The local runtime says "XX".
  const country = /^(?!XX)[A-Z]{2}$/.exec(process.env.CLOUDFLARE_COUNTRY_A2 ?? "")?.[0];

  routes.on("status", () => ({ protocol: DAEMON_PROTOCOL, refusal, idleMs: activity.idleMs(), stopping, country }));
  routes.on("runMark", async () => (await import("./run-mark.ts")).runMark());
  routes.on("first-output", () => text(process.stdin));
  if (refusal) routes.refuseOthers(new PaddockError("unavailable", `The daemon refuses to serve: ${refusal}.`));
  else routes.on("config", (config) => environment.configure(config));
}
