import type { RepositoryEnvironment } from "../../protocol/daemon/environment.ts";
import type { WarmStart } from "../../registry/warm-starts.ts";

/** What checkouts need of the sandbox's environment. `environment/base.ts` explains each. */
export interface CheckoutEnvironment {
  comesFrom(path: string): boolean;
  trusts(path: string): boolean;
  adopt(
    found: RepositoryEnvironment & { path: string; commit?: string | undefined; trusted: boolean },
    clone?: { warm: WarmStart | undefined },
  ): Promise<void>;
  installSoftware(): Promise<void>;
  waitsForInstall(): boolean;
  build(): Promise<boolean>;
  hasChanged(): boolean;
  contents(): WarmStart["environment"];
  withoutServices<T>(work: () => Promise<T>): Promise<T>;
}
