import * as z from "zod";
import { id, name, nothing, timestamp } from "../fields.ts";
import { limits } from "../limits/index.ts";
import type { Routes } from "../route.ts";
import { commandEnding, programFields } from "./commands.ts";

/** The WebSocket subprotocol, for a client that must name one. */
export const TERMINAL_PROTOCOL = "paddock";

const cells = z.int().min(1).max(limits.terminalCells);

const terminalRequest = z
  .strictObject({
    ...programFields,
    name: name.optional().describe("For display."),
    cols: cells.default(80),
    rows: cells.default(24),
  })
  .refine(({ command, argv }) => command === undefined || argv === undefined, "Give command or argv, not both.");
export type TerminalRequest = z.output<typeof terminalRequest>;

export const terminalRecord = z
  .object({
    id,
    name: name.optional(),
    command: z.string().describe("For display. A long one is cut."),
    cols: cells,
    rows: cells,
    clients: z.int().describe("How many are attached."),
    state: z.enum(["running", "ended"]),
    ...commandEnding.partial({ outcome: true }).shape,
    startedAt: timestamp,
  })
  .meta({ id: "Terminal" });
export type TerminalRecord = z.infer<typeof terminalRecord>;

export const terminalList = z.object({ items: z.array(terminalRecord) });

const resizing = z.strictObject({ id, cols: cells, rows: cells });
export type Resizing = z.output<typeof resizing>;

/** A client's text messages. Its binary ones are keystrokes. */
export const terminalInput = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("input"), data: z.string() }),
  z.strictObject({ type: z.literal("resize"), cols: cells, rows: cells, follow: z.boolean().default(false) }),
]);

/** The server's text messages. Its binary ones are output. */
export type TerminalNotice =
  | { type: "ready"; truncated: boolean; cols: number; rows: number }
  /** Only to a client whose last resize had `follow`. */
  | { type: "resized"; cols: number; rows: number }
  | ({ type: "ended" } & z.infer<typeof commandEnding>)
  | { type: "error"; error: { code: string; message: string } };

const attachment = z.strictObject({ id, upgrade: z.string().optional(), protocols: z.string().optional() });
export type Attachment = z.output<typeof attachment>;

const terminalTicket = z.object({
  ticket: z.string().describe("Stands in for the token when attaching to this terminal, and is good for nothing else."),
  expiresAt: timestamp.describe("A socket that is open by then stays open."),
});
export type TerminalTicket = z.infer<typeof terminalTicket>;

export const terminalRoutes = {
  createTerminal: {
    method: "POST",
    path: "/terminals",
    summary: "Open a terminal, which runs bash unless it is given another program",
    status: 201,
    idempotent: true,
    input: terminalRequest,
    output: terminalRecord,
  },
  listTerminals: {
    method: "GET",
    path: "/terminals",
    summary: "List terminals, newest first. A sleeping sandbox has none",
    input: z.strictObject({}),
    output: terminalList,
  },
  attachTerminal: {
    method: "GET",
    path: "/terminals/{id}/socket",
    summary: "Attach to a terminal over a WebSocket",
    reply: "socket",
    headers: { upgrade: "Upgrade", protocols: "Sec-WebSocket-Protocol" },
    input: attachment,
    output: nothing,
  },
  createTerminalTicket: {
    method: "POST",
    path: "/terminals/{id}/ticket",
    summary: "Get a short-lived ticket with which a browser attaches to a terminal",
    status: 201,
    input: z.strictObject({ id }),
    output: terminalTicket,
  },
  resizeTerminal: {
    method: "POST",
    path: "/terminals/{id}/resize",
    summary: "Change a terminal's size",
    input: resizing,
    output: terminalRecord,
  },
  deleteTerminal: {
    method: "DELETE",
    path: "/terminals/{id}",
    summary: "Close a terminal, and end all that was started in it",
    input: z.strictObject({ id }),
    output: nothing,
  },
} as const satisfies Routes;
