import type { Env } from "../env.ts";
import type { Database } from "../objects/database.ts";
import type { SealedValue } from "../objects/resealing.ts";
import { seal, unseal } from "../objects/sealing.ts";
import { Stored } from "../objects/stored.ts";
import type { GitHubApp } from "../policy/rule.ts";

export type AppKey = Pick<GitHubApp, "id" | "privateKey">;

interface SealedApp {
  readonly id: string;
  readonly sealed: string;
}

interface Services {
  readonly env: Env;
  readonly owner: string;
  readonly database: Database;
}

function purposeOf(owner: string): string {
  return JSON.stringify(["github app", owner]);
}

export async function openApp(env: Env, owner: string, { id, sealed }: SealedApp): Promise<AppKey> {
  return { id, privateKey: await unseal(env, purposeOf(owner), sealed) };
}

/** An owner's GitHub App, whose key leaves here only sealed. */
export class GitHubAppRecord {
  readonly #services: Services;
  readonly #stored: Stored<{ app?: SealedApp | undefined }>;

  constructor(services: Services) {
    this.#services = services;
    this.#stored = new Stored(services.database, "github app", {});
  }

  get(): SealedApp | undefined {
    return this.#stored.value.app;
  }

  async set(key: AppKey | undefined): Promise<void> {
    const { env, owner } = this.#services;
    this.#stored.update({ app: key && { id: key.id, sealed: await seal(env, purposeOf(owner), key.privateKey) } });
  }

  sealedValues(): SealedValue[] {
    return this.#stored.sealedValues("the GitHub App's key", purposeOf(this.#services.owner), this.get()?.sealed);
  }
}
