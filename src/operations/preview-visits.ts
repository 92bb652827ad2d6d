import type { Env } from "../env.ts";
import { FROM_APP_HEADER, OWN_HEADERS, VISIT_HEADER } from "../protocol/daemon/previews.ts";
import { errorBody, PaddockError } from "../protocol/errors.ts";
import { sha256Hex } from "../protocol/ids.ts";
import type { StoredPreview, Visit } from "../sandbox/previews/previews.ts";
import { sandboxOf } from "../sandbox/sandbox.ts";
import { withEndMark } from "./end-mark.ts";
import { type PreviewAddress, tokenIdIn, verifyPreviewToken } from "./preview-links.ts";
import { same } from "./signatures.ts";

const API_TOKEN = /\bpdk1\.[\w-]+\.[a-z0-9]+\.[\w-]+/;
/** Room for a link, a header, both of our cookies, and some that a neighbouring preview has planted. */
const TOKENS_TRIED = 16;

/** Someone at a preview's hostname. Nothing is let through, and nothing wakes, unless the preview admits them. */
export class Visitor {
  /** The preview's token, if they have shown it. */
  readonly token: string | undefined;
  readonly #env: Env;
  readonly #sandboxId: string;
  readonly #visit: Visit;

  static async at(env: Env, address: PreviewAddress, shown: readonly string[]): Promise<Visitor> {
    for (const token of shown.slice(0, TOKENS_TRIED)) {
      const signed = await verifyPreviewToken(env, address, token);
      if (signed) return new Visitor(env, address, token, signed.retiredAt);
    }
    return new Visitor(env, address, undefined);
  }

  private constructor(
    env: Env,
    { sandboxId, id, port }: PreviewAddress,
    token: string | undefined,
    keyRetiredAt?: number,
  ) {
    this.token = token;
    this.#env = env;
    this.#sandboxId = sandboxId;
    this.#visit = { id, port, signed: token !== undefined, keyRetiredAt, tokenId: token && tokenIdIn(token) };
  }

  admit(): Promise<StoredPreview> {
    return sandboxOf(this.#env, this.#sandboxId).previews.admit(this.#visit);
  }

  /** Sends a request to the app, without any token of ours, and returns the app's reply. */
  async send(request: Request): Promise<Response> {
    const headers = new Headers();
    for (const [name, value] of request.headers) {
      if (!OWN_HEADERS.test(name) && !(await this.#holdsToken(name, value))) headers.append(name, value);
    }
    headers.set(VISIT_HEADER, JSON.stringify(this.#visit));
    const { previews } = sandboxOf(this.#env, this.#sandboxId);
    const reply = await previews.fetch(
      new Request(request, { ...withEndMark(request.body, headers), redirect: "manual" }),
    );
    if (!reply.headers.has(FROM_APP_HEADER)) throw await refusal(reply);
    const response = new Response(reply.body, reply);
    response.headers.delete(FROM_APP_HEADER);
    return response;
  }

  /** An app's own `Authorization` passes. */
  async #holdsToken(name: string, value: string): Promise<boolean> {
    if (API_TOKEN.test(value) || (this.token && value.includes(this.token))) return true;
    const adminToken = this.#env.PADDOCK_ADMIN_TOKEN;
    if (name !== "authorization" || !adminToken) return false;
    return same(await sha256Hex(value.replace(/^Bearer +/i, "")), await sha256Hex(adminToken));
  }
}

async function refusal(reply: Response): Promise<PaddockError> {
  const text = await reply.text();
  // The reply to a HEAD has no body.
  if (text !== "") return PaddockError.fromBody(errorBody.parse(JSON.parse(text)), reply.status);
  const code = ({ 401: "unauthorized", 404: "not_found", 429: "limit_exceeded", 503: "unavailable" } as const)[
    reply.status
  ];
  return new PaddockError(code ?? "upstream_failed", "The app could not be reached.");
}
