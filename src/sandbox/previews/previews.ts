import type { Preview, PreviewCreation } from "../../protocol/api/previews.ts";
import { VISIT_HEADER } from "../../protocol/daemon/previews.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { isoTime, type Page, type Paging } from "../../protocol/fields.ts";
import { randomId } from "../../protocol/ids.ts";
import { limits } from "../../protocol/limits/index.ts";
import type { Services } from "../services.ts";
import { previewDomain } from "./domain.ts";

export type StoredPreview = Omit<Preview, "url" | "token">;

/** Who is asking for a preview. Operations have checked the signature. */
export interface Visit {
  readonly id: string;
  readonly port: number;
  readonly signed: boolean;
}

interface Row {
  id: string;
  port: number;
  public: number;
  created_at: number;
  expires_at: number;
}

type Needs = Pick<Services, "database" | "machine" | "env">;

/** The ports that visitors may reach. They go into no checkpoint, so a fork has none and a rollback revives none. */
export class Previews {
  readonly #needs: Needs;

  constructor(needs: Needs) {
    this.#needs = needs;
    needs.database.migrate("previews", [
      `CREATE TABLE previews (seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, port INTEGER NOT NULL,
         public INTEGER NOT NULL, created_at INTEGER NOT NULL, expires_at INTEGER NOT NULL)`,
    ]);
    needs.machine.observe({ environment: async () => allowedHosts(previewDomain(needs.env)?.hostname) });
  }

  create({ port, public: isPublic, expiresInMs }: PreviewCreation): StoredPreview {
    const { database } = this.#needs;
    const now = Date.now();
    database.run("DELETE FROM previews WHERE expires_at <= ?", now);
    if (database.number("SELECT count(*) FROM previews") >= limits.previews) {
      throw new PaddockError("limit_exceeded", `The sandbox has its limit of ${limits.previews} previews. Revoke one.`);
    }
    const row = { id: randomId(), port, public: Number(isPublic), created_at: now, expires_at: now + expiresInMs };
    database.run("INSERT INTO previews VALUES (NULL, ?, ?, ?, ?, ?)", ...Object.values(row));
    return toPreview(row);
  }

  list(paging: Paging): Page<StoredPreview> {
    const query = "SELECT * FROM previews WHERE expires_at > ?";
    return this.#needs.database.page({ query, bindings: [Date.now()], order: "oldest", paging, toItem: toPreview });
  }

  async revoke(id: string): Promise<void> {
    const { database, machine } = this.#needs;
    // Expired before it is deleted: no one gets in meanwhile, and a call that fails can be made again.
    if (!database.first("UPDATE previews SET expires_at = 0 WHERE id = ? RETURNING id", id)) {
      throw new PaddockError("not_found", `There is no preview ${JSON.stringify(id)}.`);
    }
    await (await machine.ifRunning())?.call("previews/end", { id });
    database.run("DELETE FROM previews WHERE id = ?", id);
  }

  /** The preview, if this visitor may see it. It does not wake the sandbox. */
  admit({ id, port, signed }: Visit): StoredPreview {
    const query = "SELECT * FROM previews WHERE id = ? AND port = ? AND expires_at > ?";
    const row = this.#needs.database.first<Row>(query, id, port, Date.now());
    if (!row) throw new PaddockError("not_found", "This preview has expired or been revoked. Ask for a new link.");
    if (row.public || signed) return toPreview(row);
    throw new PaddockError("unauthorized", "This preview is private. Open it by its whole link, which holds a token.");
  }

  fetch(request: Request): Promise<Response> {
    const visit: Visit = JSON.parse(String(request.headers.get(VISIT_HEADER)));
    this.admit(visit);
    return this.#needs.machine.use((daemon) => {
      // Again, as it may have been revoked while the sandbox woke.
      const { id, port, expiresAt } = this.admit(visit);
      const { method, body, signal } = request;
      const { pathname, search } = new URL(request.url);
      const headers = new Headers(request.headers);
      headers.set(VISIT_HEADER, JSON.stringify({ id, port, expiresInMs: Date.parse(expiresAt) - Date.now() }));
      return daemon.send(`previews/visit/${pathname.slice(1)}${search}`, { method, headers, body, signal });
    });
  }
}

/** An app is sent its preview's real `Host`, which Vite would refuse unless told of it. */
function allowedHosts(domain: string | undefined): Record<string, string> {
  return domain ? { __VITE_ADDITIONAL_SERVER_ALLOWED_HOSTS: `.${domain}` } : {};
}

function toPreview({ id, port, public: isPublic, created_at, expires_at }: Row): StoredPreview {
  return { id, port, public: isPublic === 1, createdAt: isoTime(created_at), expiresAt: isoTime(expires_at) };
}
