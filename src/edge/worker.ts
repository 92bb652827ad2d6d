import type { Env } from "../env.ts";
import { serveConsole } from "./console.ts";
import { api } from "./http/api.ts";
import { identify } from "./http/identify.ts";
import { servePreview } from "./preview.ts";

export const worker: Required<Pick<ExportedHandler<Env>, "fetch">> = {
  fetch(request, env, ctx) {
    return (
      // First, so that nothing else is ever served on a preview's hostname.
      servePreview(request, env) ??
      serveConsole(request, env) ??
      api.fetch(request, { env, exports: ctx.exports, via: "http", identify: () => identify(request, env) })
    );
  },
};
