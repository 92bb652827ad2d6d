import { fileRoutes } from "../../protocol/api/files.ts";
import { PASSIVE_HEADER } from "../../protocol/daemon/control.ts";
import { parseFileCall } from "../../protocol/daemon/files.ts";
import { MIB } from "../../protocol/limits/units.ts";
import type { Services } from "../services.ts";
import { changeEvents } from "./change-events.ts";

/** Room for a full page of the longest paths. */
const REPLY_BYTES = 16 * MIB;

/** Hands file calls to the daemon. Bytes pass through untouched, and all else that comes back is checked. */
export class Files {
  readonly #machine: Services["machine"];

  constructor({ machine }: Pick<Services, "machine">) {
    this.#machine = machine;
  }

  /** A request that is marked passive neither wakes the sandbox nor keeps it awake. */
  fetch(request: Request): Promise<Response> {
    const { url, body } = request;
    const { pathname, search } = new URL(url);
    const { call } = parseFileCall(pathname + search);
    const headers = new Headers(request.headers);
    const passive = headers.has(PASSIVE_HEADER);
    // Only work changes files, and work holds the sandbox awake by itself.
    if (call === "watchFiles") headers.set(PASSIVE_HEADER, "1");
    return this.#machine.use(
      async (daemon) => {
        const response = await daemon.fetch(`files/${call}${search}`, { method: "POST", headers, body });
        if (call === "watchFiles") return changeEvents(response);
        if ("reply" in fileRoutes[call]) return response;
        const result = await daemon.read(response, fileRoutes[call].output, REPLY_BYTES);
        return result === undefined ? new Response(null, { status: 204 }) : Response.json(result);
      },
      { passive },
    );
  }
}
