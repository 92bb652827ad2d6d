import { WebSocketServer } from "ws";
import { PaddockError, tokenEnded } from "../../src/protocol/errors.ts";
import { limits } from "../../src/protocol/limits/index.ts";
import type { Daemon } from "../feature.ts";
import { Terminal } from "./terminal.ts";

export function mountTerminals(daemon: Daemon): void {
  const { routes } = daemon;
  /** Oldest first. One that has ended stays, so that a client can still see what it showed. */
  const terminals = new Map<string, Terminal>();
  // Above the limit on a message, which the screen enforces. Past `maxPayload`, ws hangs up while the client is
  // still sending, and the reason can be lost with the connection.
  const sockets = new WebSocketServer({ noServer: true, maxPayload: limits.stdinBytes });

  function named(id: string): Terminal {
    const terminal = terminals.get(id);
    if (!terminal) throw new PaddockError("not_found", `There is no terminal ${JSON.stringify(id)} in this sandbox.`);
    return terminal;
  }

  function makeRoom(): void {
    if (terminals.size < limits.terminals) return;
    const ended = terminals.values().find((terminal) => terminal.record().state === "ended");
    if (!ended)
      throw new PaddockError(
        "limit_exceeded",
        `${limits.terminals} terminals are open, which is the limit. Delete one first.`,
      );
    terminals.delete(ended.id);
  }

  routes.on("terminals/open", async (request) => {
    makeRoom();
    const terminal = new Terminal(daemon, request);
    terminals.set(terminal.id, terminal);
    try {
      await terminal.started;
    } catch (error) {
      terminals.delete(terminal.id);
      throw error;
    }
    return terminal.record();
  });

  routes.on("terminals/list", () => ({ items: Array.from(terminals.values(), (each) => each.record()).reverse() }));

  routes.on("terminals/resize", ({ id, ...size }) => {
    const terminal = named(id);
    terminal.screen.resize(size);
    return terminal.record();
  });

  routes.on("terminals/delete", async ({ id }) => {
    const terminal = named(id);
    await terminal.kill();
    terminals.delete(terminal.id);
  });

  routes.onUpgrade("terminals/socket", async (request, socket, head) => {
    const query = new URL(String(request.url), "http://daemon").searchParams;
    const terminal = named(String(query.get("id")));
    await terminal.screen.history.settled();
    if (terminal.record().clients >= limits.terminalClients) {
      const message = `${limits.terminalClients} clients are attached to this terminal, which is the limit.`;
      throw new PaddockError("limit_exceeded", message);
    }
    sockets.handleUpgrade(request, socket, head, (client) => {
      terminal.attach(client);
      const tokenId = query.get("tokenId");
      if (!tokenId) return;
      const dismiss = (): void => terminal.screen.dismiss(client, tokenEnded());
      daemon.endedTokens.once(tokenId, dismiss);
      client.once("close", () => daemon.endedTokens.off(tokenId, dismiss));
    });
  });
}
