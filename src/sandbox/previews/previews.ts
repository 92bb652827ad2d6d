import type { Preview, PreviewCreation } from "../../protocol/api/previews.ts";
import { FROM_APP_HEADER, VISIT_HEADER } from "../../protocol/daemon/previews.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { isoTime, type Page, type Paging } from "../../protocol/fields.ts";
import { randomId } from "../../protocol/ids.ts";
import { limits } from "../../protocol/limits/index.ts";
import { standInPrefix } from "../../registry/old-preview-makers.ts";
import type { DaemonClient } from "../machine/daemon-client.ts";
import type { Services } from "../services.ts";
import type { TokenWatch } from "../token-watch.ts";
import { previewDomain } from "./domain.ts";

const MIGRATIONS = [
  `CREATE TABLE previews (seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, port INTEGER NOT NULL,
     public INTEGER NOT NULL, created_at INTEGER NOT NULL, expires_at INTEGER NOT NULL)`,
  "ALTER TABLE previews ADD COLUMN token_id TEXT",
];

export interface StoredPreview extends Omit<Preview, "url" | "token"> {
  /** The API token that made it, and with which it ends. The admin token and service bindings have no id. */
  readonly tokenId?: string | undefined;
}

/** Who is asking for a preview. Operations have checked the signature. */
export interface Visit {
  readonly id: string;
  readonly port: number;
  readonly signed: boolean;
  /** Present if the key that signed it has been retired. It then opens no preview that was made later. */
  readonly keyRetiredAt?: number | undefined;
  /** The API token that this visitor's link was given to, if the link ends with it. */
  readonly tokenId?: string | undefined;
}

interface Row {
  id: string;
  port: number;
  public: number;
  created_at: number;
  expires_at: number;
  token_id: string | null;
}

type Dependencies = Pick<Services, "database" | "record" | "machine" | "env" | "events"> & {
  tokens: Pick<TokenWatch, "ended" | "follow">;
};

/** The ports that visitors may reach. They go into no checkpoint, so a fork has none and a rollback revives none. */
export class Previews {
  readonly #deps: Dependencies;

  constructor(deps: Dependencies) {
    this.#deps = deps;
    const { database, record } = deps;
    database.migrate("previews", [
      ...MIGRATIONS,
      () => database.run("UPDATE previews SET token_id = ? || created_at", standInPrefix(record.value.id)),
    ]);
    deps.machine.observe({ environment: async () => allowedHosts(previewDomain(deps.env)?.hostname) });
  }

  /** `token` is the caller's, which the preview does not outlive. */
  async create(
    { port, public: isPublic, expiresInMs }: PreviewCreation,
    token?: { id: string; expiresAt?: string | undefined },
  ): Promise<StoredPreview> {
    const { database } = this.#deps;
    await this.#dropThoseOfEndedTokens();
    if (isPublic && !this.#mayBePublic()) {
      throw new PaddockError("forbidden", "public: the policy's limits.publicPreviews forbids it. Make a private one.");
    }
    const now = Date.now();
    database.run("DELETE FROM previews WHERE expires_at <= ?", now);
    if (database.number("SELECT count(*) FROM previews") >= limits.previews) {
      throw new PaddockError("limit_exceeded", `The sandbox has its limit of ${limits.previews} previews. Revoke one.`);
    }
    const row = {
      id: randomId(),
      port,
      public: Number(isPublic),
      created_at: now,
      expires_at: Math.min(
        now + expiresInMs,
        token?.expiresAt ? Date.parse(token.expiresAt) : Number.POSITIVE_INFINITY,
      ),
      token_id: token?.id ?? null,
    };
    database.run("INSERT INTO previews VALUES (NULL, ?, ?, ?, ?, ?, ?)", ...Object.values(row));
    this.#deps.events.emit({ type: "preview.created", preview: row.id });
    return toPreview(row);
  }

  async list(paging: Paging): Promise<Page<StoredPreview>> {
    await this.#dropThoseOfEndedTokens();
    const query = "SELECT * FROM previews WHERE expires_at > ?";
    return this.#deps.database.page({ query, bindings: [Date.now()], order: "oldest", paging, toItem: toPreview });
  }

  async revoke(id: string): Promise<void> {
    const { database, machine } = this.#deps;
    // It is marked as expired first, so that no one gets in meanwhile and a call that fails can be made again.
    if (!database.first("UPDATE previews SET expires_at = 0 WHERE id = ? RETURNING id", id)) {
      throw new PaddockError("not_found", `There is no preview ${JSON.stringify(id)}.`);
    }
    this.#deps.events.emit({ type: "preview.revoked", preview: id });
    await (await machine.ifRunning())?.call("previews/end", { id });
    database.run("DELETE FROM previews WHERE id = ?", id);
  }

  /** Ends the public ones, if the owner's limits forbid them. */
  async holdToLimits(): Promise<void> {
    if (this.#mayBePublic()) return;
    for (const { id } of this.#deps.database.all<Row>("SELECT id FROM previews WHERE public")) await this.revoke(id);
  }

  /** The preview, if this visitor may see it. It does not wake the sandbox. */
  async admit(visit: Visit): Promise<StoredPreview> {
    const preview = this.#find(visit);
    const isSigned = visit.signed && Date.parse(preview.createdAt) <= (visit.keyRetiredAt ?? Number.POSITIVE_INFINITY);
    if (!preview.public && !isSigned) {
      throw new PaddockError(
        "unauthorized",
        "This preview is private. Open it by its whole link, which holds a token.",
      );
    }
    if ((await this.#deps.tokens.ended(tokensOf(preview, visit))).length > 0) throw previewEnded();
    return preview;
  }

  async fetch(request: Request): Promise<Response> {
    const { machine } = this.#deps;
    const visit: Visit = JSON.parse(String(request.headers.get(VISIT_HEADER)));
    const send = (daemon: DaemonClient): Promise<Response> => this.#send(daemon, visit, request);
    const { public: isPublic } = await this.admit(visit);
    if (!isPublic && !isFromOpenPage(request)) return machine.use(send);
    const daemon = await machine.ifRunning();
    // Anyone may visit a public one, and a running container costs money: they neither wake it nor keep it awake.
    if (daemon) return isPublic ? send(daemon) : machine.use(send);
    const message = isPublic
      ? "The sandbox is asleep, and a public preview does not wake it. Ask its owner to start the server."
      : "The sandbox is asleep, and a page that was left open does not wake it. Load the page again.";
    throw new PaddockError("unavailable", message);
  }

  async #send(daemon: DaemonClient, visit: Visit, request: Request): Promise<Response> {
    // Looked up again, as it may have been revoked while the sandbox woke.
    const preview = this.#find(visit);
    const { id, port, expiresAt } = preview;
    const tokenIds = tokensOf(preview, visit);
    for (const tokenId of tokenIds) this.#deps.tokens.follow(tokenId);
    const { method, body, signal } = request;
    const { pathname, search } = new URL(request.url);
    const headers = new Headers(request.headers);
    headers.set(VISIT_HEADER, JSON.stringify({ id, port, tokenIds, expiresInMs: Date.parse(expiresAt) - Date.now() }));
    const reply = await daemon.send(`previews/visit/${pathname.slice(1)}${search}`, { method, headers, body, signal });
    // The reply to a HEAD has no body to read the daemon's error from.
    if (reply.headers.has(FROM_APP_HEADER) || method === "HEAD") return reply;
    throw await daemon.errorIn(reply);
  }

  #find({ id, port }: Visit): StoredPreview {
    const query = "SELECT * FROM previews WHERE id = ? AND port = ? AND expires_at > ?";
    const row = this.#deps.database.first<Row>(query, id, port, Date.now());
    if (!row || (row.public && !this.#mayBePublic())) throw previewEnded();
    return toPreview(row);
  }

  #mayBePublic(): boolean {
    return this.#deps.record.value.limits?.publicPreviews !== false;
  }

  async #dropThoseOfEndedTokens(): Promise<void> {
    const { database, tokens } = this.#deps;
    const makers = database.all<{ id: string }>("SELECT DISTINCT token_id AS id FROM previews WHERE token_id NOT NULL");
    const ended = await tokens.ended(makers.map(({ id }) => id));
    for (const id of ended) database.run("DELETE FROM previews WHERE token_id = ?", id);
  }
}

/** Whether a page made the request by itself, as Vite's client does each second once its server has gone. */
function isFromOpenPage({ headers }: Request): boolean {
  // Only browsers send Sec-Fetch-Site, and Chromium leaves it out of a WebSocket's request.
  if (headers.has("sec-fetch-site")) return headers.get("sec-fetch-mode") !== "navigate";
  return headers.has("upgrade") && headers.has("origin");
}

/** The API tokens that must all be valid for this visit to go on. */
function tokensOf(preview: StoredPreview, visit: Visit): string[] {
  return [preview.tokenId, visit.tokenId].filter((id) => id !== undefined);
}

function previewEnded(): PaddockError {
  return new PaddockError("not_found", "This preview has expired or been revoked. Ask for a new link.");
}

/** An app is sent its preview's real `Host`, which Vite would refuse unless told of it. */
function allowedHosts(domain: string | undefined): Record<string, string> {
  return domain ? { __VITE_ADDITIONAL_SERVER_ALLOWED_HOSTS: `.${domain}` } : {};
}

function toPreview({ id, port, public: isPublic, created_at, expires_at, token_id }: Row): StoredPreview {
  const times = { createdAt: isoTime(created_at), expiresAt: isoTime(expires_at) };
  return { id, port, public: isPublic === 1, ...times, tokenId: token_id ?? undefined };
}
