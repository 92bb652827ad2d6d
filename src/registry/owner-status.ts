import type { Env } from "../env.ts";
import type { Database } from "../objects/database.ts";
import { Stored } from "../objects/stored.ts";
import { PaddockError } from "../protocol/errors.ts";
import { noteOwner } from "./owners.ts";

interface Services {
  readonly env: Pick<Env, "BACKUPS">;
  readonly owner: string;
  readonly database: Database;
}

/** Whether an owner is on the deployment's list, and whether it is being deleted. */
export class OwnerStatus {
  readonly #services: Services;
  readonly #stored: Stored<{ isListed: boolean; isClosed: boolean }>;

  constructor(services: Services) {
    this.#services = services;
    this.#stored = new Stored<{ isListed: boolean; isClosed: boolean }>(services.database, "owner", {
      isListed: false,
      isClosed: false,
    });
  }

  /** Comes before anything is stored for the owner, as the overview and a rotation find only those on the list. */
  async beforeChange(): Promise<void> {
    const { env, owner } = this.#services;
    if (this.isClosed()) {
      throw new PaddockError(
        "conflict",
        `The owner "${owner}" is being deleted. Its name is free once that has ended.`,
      );
    }
    if (this.#stored.value.isListed) return;
    await noteOwner(env, owner);
    this.#stored.update({ isListed: true });
  }

  /** Refuses all changes from now on. */
  close(): void {
    this.#stored.update({ isClosed: true });
  }

  isClosed(): boolean {
    return this.#stored.value.isClosed;
  }
}
