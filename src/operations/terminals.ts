import { type Attachment, TERMINAL_PROTOCOL, type terminalRoutes } from "../protocol/api/terminals.ts";
import { errorBody, PaddockError } from "../protocol/errors.ts";
import { outlineOf } from "./command-outline.ts";
import type { SandboxContext, SandboxOperations } from "./operation.ts";
import { issueTicket } from "./tickets.ts";

async function attach(context: SandboxContext, { id, upgrade, protocols = "" }: Attachment): Promise<Response> {
  const { principal, sandbox } = context;
  if ((principal.terminal ?? id) !== id) throw new PaddockError("forbidden", "This ticket is for another terminal.");
  if (upgrade?.toLowerCase() !== "websocket") {
    const message = "A terminal is attached with a WebSocket. From another Worker, open it with the binding's fetch.";
    throw new PaddockError("invalid_argument", message);
  }
  const url = `http://sandbox/?${new URLSearchParams({ id, ...(principal.token && { tokenId: principal.token.id }) })}`;
  const response = await sandbox.terminals.fetch(new Request(url, { headers: { upgrade: "websocket" } }));
  if (!response.webSocket) throw PaddockError.fromBody(errorBody.parse(await response.json()), response.status);
  const offered = protocols.split(",").some((protocol) => protocol.trim() === TERMINAL_PROTOCOL);
  const headers = new Headers(offered ? { "sec-websocket-protocol": TERMINAL_PROTOCOL } : {});
  return new Response(null, { status: 101, webSocket: response.webSocket, headers });
}

export const terminalOperations: SandboxOperations<typeof terminalRoutes> = {
  createTerminal: {
    scope: "sandbox",
    role: "member",
    trail: (program, made) => `Open terminal ${made?.id ?? ""} with ${outlineOf(program) || "bash"}`,
    async handle({ sandbox }, request) {
      await sandbox.environment.settle();
      return sandbox.terminals.create(request);
    },
  },
  listTerminals: { scope: "sandbox", role: "viewer", handle: ({ sandbox }) => sandbox.terminals.list() },
  // A GET, but whoever is attached can type.
  attachTerminal: { scope: "sandbox", role: "member", trail: ({ id }) => `Attach to terminal ${id}`, handle: attach },
  createTerminalTicket: {
    scope: "sandbox",
    role: "member",
    trail: ({ id }) => `Get a ticket for terminal ${id}`,
    handle: (context, { id }) => issueTicket(context, id),
  },
  resizeTerminal: {
    scope: "sandbox",
    role: "member",
    trail: ({ id }) => `Resize terminal ${id}`,
    handle: ({ sandbox }, resizing) => sandbox.terminals.resize(resizing),
  },
  deleteTerminal: {
    scope: "sandbox",
    role: "member",
    trail: ({ id }) => `Close terminal ${id}`,
    handle: ({ sandbox }, { id }) => sandbox.terminals.delete(id),
  },
};
