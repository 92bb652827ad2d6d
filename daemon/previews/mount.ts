import { PASSIVE_HEADER } from "../../src/protocol/daemon/control.ts";
import type { Daemon } from "../feature.ts";
import { forward, forwardUpgrade } from "./forward.ts";
import { Visits } from "./visits.ts";

/** The daemon dials the app itself, which reaches a server that is bound only to localhost. */
export function mountPreviews({
  routes,
  activity,
  endedTokens,
}: Pick<Daemon, "routes" | "activity" | "endedTokens">): void {
  const visits = new Visits(endedTokens);

  routes.onStream("previews/visit", ({ incoming, outgoing }) =>
    forward(visits.begin(incoming, outgoing), incoming, outgoing),
  );

  routes.onUpgrade("previews/visit", (request, socket, head) => {
    if (!request.headers[PASSIVE_HEADER]) socket.once("close", activity.hold());
    return forwardUpgrade(() => visits.begin(request, socket), request, socket, head);
  });

  routes.on("previews/end", ({ id }) => visits.endAll(id));
}
