import { verify } from "@octokit/webhooks-methods";
import type { Env } from "../../env.ts";
import type { Database } from "../../objects/database.ts";
import type { SealedValue } from "../../objects/resealing.ts";
import { seal, unseal } from "../../objects/sealing.ts";
import { Stored } from "../../objects/stored.ts";
import type { GitHubAppRequest } from "../../protocol/api/github.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { isoTime } from "../../protocol/fields.ts";
import { randomId, sha256Hex } from "../../protocol/ids.ts";
import { limits } from "../../protocol/limits/index.ts";

interface State {
  readonly secret?: { readonly sealed: string; readonly updatedAt: string } | undefined;
  /** The one link that may make an app now. */
  readonly setUp?:
    | { readonly hash: string; readonly expiresAt: number; readonly request: GitHubAppRequest }
    | undefined;
}

/** It is the same whether or not the owner exists, or has connected GitHub. */
export function badSignature(): PaddockError {
  return new PaddockError(
    "unauthorized",
    "X-Hub-Signature-256 is not this body's signature with the webhook's secret.",
  );
}

export function lapsedLink(): PaddockError {
  return new PaddockError("forbidden", "This link has been used, or has expired. Connect GitHub again for a new one.");
}

/** What proves that a request with no token is from GitHub, or from the admin who is connecting it. */
export class Connection {
  readonly #env: Env;
  readonly #purpose: string;
  readonly #stored: Stored<State>;

  constructor({ env, owner, database }: { env: Env; owner: string; database: Database }) {
    this.#env = env;
    this.#purpose = JSON.stringify(["github webhook", owner]);
    this.#stored = new Stored(database, "github", {});
  }

  updatedAt(): string | undefined {
    return this.#stored.value.secret?.updatedAt;
  }

  /** Also ends a link that is still out. */
  async setSecret(secret: string | undefined): Promise<void> {
    const sealed = secret && (await seal(this.#env, this.#purpose, secret));
    this.#stored.update({ secret: sealed ? { sealed, updatedAt: isoTime(Date.now()) } : undefined, setUp: undefined });
  }

  async verify(body: string, signature: string): Promise<void> {
    const { secret } = this.#stored.value;
    if (!secret || !body || !/^sha256=[\da-f]{64}$/.test(signature)) throw badSignature();
    if (!(await verify(await unseal(this.#env, this.#purpose, secret.sealed), body, signature))) throw badSignature();
  }

  async beginSetUp(request: GitHubAppRequest): Promise<{ state: string; expiresAt: string }> {
    const [state, expiresAt] = [randomId(40), Date.now() + limits.gitHubSetUpMs];
    this.#stored.update({ setUp: { hash: await sha256Hex(state), expiresAt, request } });
    return { state, expiresAt: isoTime(expiresAt) };
  }

  async setUpFor(state: string): Promise<GitHubAppRequest> {
    const hash = await sha256Hex(state);
    const { setUp } = this.#stored.value;
    if (setUp?.hash !== hash || setUp.expiresAt < Date.now()) throw lapsedLink();
    return setUp.request;
  }

  sealedValues(): SealedValue[] {
    return this.#stored.sealedValues("GitHub's webhook secret", this.#purpose, this.#stored.value.secret?.sealed);
  }
}
