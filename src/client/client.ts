import type * as z from "zod";
import type { paddockRoutes, sandboxRoutes } from "../protocol/api/index.ts";
import { paddockOutlines, sandboxOutlines } from "../protocol/outline.ts";
import type { Arguments, Result, Route, RouteOutline, Routes } from "../protocol/route.ts";
import { streamOf } from "./events.ts";
import { type SocketAddress, terminalAddress } from "./terminal-address.ts";
import { type CallOptions, type ClientOptions, Transport } from "./transport.ts";

type Reply<R extends Route> = R extends { reply: "events" } ? AsyncGenerator<z.output<R["output"]>> : Result<R>;
type Calls<All extends Routes> = {
  [Name in keyof All]: (...input: [...Arguments<All[Name]>, options?: CallOptions]) => Promise<Reply<All[Name]>>;
};

export interface SandboxClient extends Calls<typeof sandboxRoutes> {
  /**
   * What any WebSocket class needs to attach to a terminal.
   *
   * @example
   * const { url, protocols } = sandbox.terminalAddress(await sandbox.createTerminal());
   * const socket = new WebSocket(url, protocols);
   */
  terminalAddress(terminal: { id: string }): SocketAddress;
}

export interface PaddockClient extends Calls<typeof paddockRoutes> {
  /** A handle on a sandbox. It makes no request. */
  sandbox(idOrName: string): SandboxClient;
}

/**
 * A typed client for the HTTP API.
 *
 * @example
 * const paddock = createClient({ url, token });
 * const { id } = await paddock.createSandbox();
 * const { stdout } = await paddock.sandbox(id).exec({ command: "node --version" });
 */
export function createClient(options: ClientOptions): PaddockClient {
  return clientOn(new Transport(options));
}

export function clientOn(transport: Transport): PaddockClient {
  function methodsFor<All extends Routes>(routes: Record<keyof All, RouteOutline>, boundFields: object): Calls<All> {
    const methods = Object.entries(routes).map(([name, route]) => {
      const method = (input?: object, { signal }: CallOptions = {}): Promise<unknown> => {
        const call = { signal, route, input: { ...input, ...boundFields } };
        if (route.reply === "events") return streamOf(transport, call);
        return route.reply ? transport.open(call) : transport.json(call);
      };
      return [name, method];
    });
    return Object.fromEntries(methods);
  }

  return {
    ...methodsFor<typeof paddockRoutes>(paddockOutlines, {}),
    sandbox: (sandbox) => ({
      ...methodsFor<typeof sandboxRoutes>(sandboxOutlines, { sandbox }),
      terminalAddress: ({ id }) => terminalAddress(transport.options, sandbox, id),
    }),
  };
}
