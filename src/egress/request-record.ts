import { despiteResets } from "../objects/calls.ts";
import { logError } from "../objects/log.ts";
import { hostOf } from "../policy/addresses.ts";
import type { AuditEntry } from "../protocol/api/egress.ts";
import { PaddockError } from "../protocol/errors.ts";
import { isoTime } from "../protocol/fields.ts";
import type { RemoteSandbox } from "../sandbox/sandbox.ts";
import { statedLength } from "./counting.ts";

/** Requests that end within this time share a call to their sandbox's object. */
const SHARE_MS = 5;

/** The sandbox that a request comes from. */
export interface Sender {
  readonly sandboxId: string;
  /** The part of its object that decides requests and keeps the audit log. */
  readonly egress: RemoteSandbox["egress"];
}

/** The entries that wait to be stored, by sandbox. Each request waits a moment, and the first to stop waiting sends them all.
 * So no entry depends on another request, which the platform may cut off. */
const unreported = new Map<string, AuditEntry[]>();

/** One request's entry in the audit log, filled in as the request goes. */
export class RequestRecord {
  readonly entry: AuditEntry;
  readonly #sender: Sender;
  readonly #startedAt = Date.now();

  constructor(sender: Sender, request: Request) {
    const url = new URL(request.url);
    this.#sender = sender;
    this.entry = {
      id: crypto.randomUUID(),
      at: isoTime(this.#startedAt),
      method: request.method,
      host: hostOf(url),
      path: url.pathname,
      decision: "denied",
      requestBytes: statedLength(request),
    };
  }

  note(fields: Partial<AuditEntry>): void {
    Object.assign(this.entry, fields);
  }

  noteReply(response: Response): void {
    this.note({ status: response.status, durationMs: Date.now() - this.#startedAt });
    this.entry.responseBytes ??= statedLength(response);
  }

  /** Each report holds the whole entry, so it also makes up for one that a reset lost. */
  async report(): Promise<void> {
    const { sandboxId, egress } = this.#sender;
    const entries = unreported.get(sandboxId) ?? [];
    entries.push(this.entry);
    unreported.set(sandboxId, entries);
    await scheduler.wait(SHARE_MS);
    if (unreported.get(sandboxId) !== entries) return;
    unreported.delete(sandboxId);
    try {
      await despiteResets(() => egress.report(entries));
    } catch (error) {
      // A deleted sandbox has no log.
      if (PaddockError.from(error)?.code !== "not_found") logError("an audit entry was not stored", error);
    }
  }
}
