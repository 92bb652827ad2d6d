// The API as plain data, which is all that a client needs. Building the schemas takes longer than Node takes to start,
// so `scripts/package/bundles.ts` gives the command line the values of this module in place of its code.
import { outputEvent } from "./api/commands.ts";
import { paddockRoutes, sandboxRoutes } from "./api/index.ts";
import { sandboxState } from "./api/sandboxes.ts";
import { outlineOf, type RouteOutline, type Routes, SANDBOX_PATH } from "./route.ts";

export { OWNER_HEADER } from "./api/owners.ts";
export { TERMINAL_PROTOCOL } from "./api/terminals.ts";

function outlinesOf<All extends Routes>(routes: All, prefix: string): Record<keyof All, RouteOutline> {
  const outlines = Object.entries(routes).map(([name, route]) => [
    name,
    { ...outlineOf(route), path: `${prefix}${route.path}`, streamsOutput: route.output === outputEvent },
  ]);
  return Object.fromEntries(outlines);
}

export const paddockOutlines = outlinesOf(paddockRoutes, "");
export const sandboxOutlines = outlinesOf(sandboxRoutes, SANDBOX_PATH);
export const SANDBOX_STATES = sandboxState.options;
