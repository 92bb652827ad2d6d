import { Stored } from "../../objects/stored.ts";
import { hostOf } from "../../policy/addresses.ts";
import type { Remote } from "../../policy/git-access.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { limits } from "../../protocol/limits/index.ts";
import type { Services } from "../services.ts";

interface Packed {
  readonly format: 1;
  readonly hosts: readonly string[];
}

/** Every host that the sandbox has had a checkout from. None is ever forgotten, as that would lift the git guard. */
export class CheckoutHosts {
  readonly #stored: Stored<Packed>;

  constructor(
    { database, checkpointRecords }: Pick<Services, "database" | "checkpointRecords">,
    remotes: () => readonly Remote[],
  ) {
    this.#stored = new Stored<Packed>(database, "checkout hosts", { format: 1, hosts: [] });
    checkpointRecords.add("checkout hosts", {
      pack: (): Packed => ({ format: 1, hosts: this.#with(hostsOf(remotes())) }),
      unpack: (packed) => this.#stored.update({ hosts: this.#with((packed as Packed).hosts) }),
    });
  }

  /** Returns all, those of `remotes` included. It writes only when one is new. */
  remember(remotes: readonly Remote[]): readonly string[] {
    const known = this.#stored.value.hosts;
    const present = hostsOf(remotes);
    if (present.every((host) => known.includes(host))) return known;
    const hosts = this.#with(present);
    if (hosts.length > limits.checkoutHosts) {
      const message = `A sandbox may have checkouts from ${limits.checkoutHosts} hosts in its life. Remove the newest.`;
      throw new PaddockError("limit_exceeded", message);
    }
    this.#stored.update({ hosts });
    return hosts;
  }

  #with(more: readonly string[]): string[] {
    return [...new Set([...this.#stored.value.hosts, ...more])];
  }
}

function hostsOf(remotes: readonly Remote[]): string[] {
  return remotes.map(({ url }) => hostOf(new URL(url)));
}
