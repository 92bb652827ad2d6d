import { LRUCache } from "lru-cache";
import type { Env } from "../env.ts";
import type { Database } from "../objects/database.ts";
import { unseal } from "../objects/sealing.ts";
import { Stored } from "../objects/stored.ts";
import { type LoginName, type LoginSecrets, type OAuthClient, type Refresh, signInAgain } from "../policy/login.ts";
import type { Credential, RuleScope } from "../protocol/api/egress.ts";
import { Changes } from "../protocol/changes.ts";
import { PaddockError } from "../protocol/errors.ts";
import { randomId } from "../protocol/ids.ts";
import { limits } from "../protocol/limits/index.ts";
import { MINUTE_MS } from "../protocol/limits/units.ts";
import { type Rules, type StoredCredential, type StoredLogin, type StoredRule, sealingPurpose } from "./rules.ts";

/** Outlasts a refresh and the storing of its result, so that it lapses only if its holder has died. */
const CLAIM_MS = 2 * limits.oauthReplyMs;

export type RuleWithPlace = RuleScope & { readonly credential: Omit<Credential, "value"> };
type Access = { readonly accessToken: string } | { readonly client: OAuthClient; readonly refreshToken: string };
type WithLogin = StoredRule & { readonly credential: StoredCredential & { readonly login: StoredLogin } };

interface Services {
  readonly env: Env;
  readonly owner: string;
  readonly database: Database;
  readonly rules: Rules;
}

/**
 * Hands out the access tokens of an owner's logins, and lets one caller at a time refresh each. That caller talks to the
 * OAuth server itself, and its claim is stored. So a reset of this object loses neither the server's reply nor the lock.
 */
export class Logins {
  readonly #services: Services;
  readonly #refreshes = new Changes();
  /** For each login, the refreshes in this minute that a refused token has caused. */
  readonly #forced = new LRUCache<string, number>({ max: limits.egressRules, ttl: MINUTE_MS, noUpdateTTL: true });

  constructor(services: Services) {
    this.#services = services;
  }

  /** Stores a rule with a new login, in place of whatever credential it had. */
  async put(
    rule: RuleWithPlace,
    secrets: LoginSecrets,
    setBy: string,
    kind: Pick<StoredLogin, "isPersonal" | "redirectUri">,
  ): Promise<void> {
    const { rules } = this.#services;
    const sealed = await rules.seal(rule, JSON.stringify(secrets));
    const server = new URL(secrets.client.tokenEndpoint).host;
    const login = { id: randomId(), server, ...kind, signedInAt: Date.now() };
    rules.store({ ...rule, credential: { ...rule.credential, sealed, setBy, login } });
    this.#refreshes.announce();
  }

  /**
   * An access token, or the duty to refresh it and call `settle`. `claim` is any id of the caller's, and `rejected` a
   * token that the upstream has refused. While another caller refreshes, this waits unless the old token still works.
   */
  async access(name: LoginName, claim: string, rejected?: string): Promise<Access> {
    for (;;) {
      const opened = this.#require(name);
      const { client, tokens } = await this.#open(opened);
      const { credential } = this.#require(name);
      if (credential.sealed !== opened.credential.sealed) continue;

      const now = Date.now();
      const { accessToken, refreshToken, refreshAt = Infinity, expiresAt = Infinity } = tokens;
      const { refreshing, ended } = credential.login;
      if (ended) throw new PaddockError("missing_credential", signInAgain(name.rule, ended));
      const works = accessToken !== rejected && now < expiresAt;
      const isTaken = refreshing !== undefined && refreshing.claim !== claim && now < refreshing.until;
      if (works && (now < refreshAt || isTaken || !refreshToken)) return { accessToken };

      if (!refreshToken) {
        if (now < expiresAt) return { accessToken };
        this.#update(name, { ended: "its access token has expired, and the server gave no refresh token" });
      } else if (!isTaken) {
        if (now < refreshAt && !this.#mayForceRefresh(name)) return { accessToken };
        this.#update(name, { refreshing: { claim, until: now + CLAIM_MS } });
        return { client, refreshToken };
      } else if (refreshing.failed) {
        const message = `The login of the egress rule "${name.rule}" could not be refreshed: ${refreshing.failed}`;
        throw new PaddockError("upstream_failed", `${message} It is kept, so try again.`);
      } else {
        const isSettled = (): boolean => this.#find(name)?.credential.login.refreshing?.claim !== refreshing.claim;
        await this.#refreshes.until(isSettled, refreshing.until - now);
      }
    }
  }

  /** Stores how a refresh went. It may be repeated, and changes nothing if the rule has another credential by now. */
  async settle(name: LoginName, claim: string, refresh: Refresh): Promise<void> {
    const claimed = (): WithLogin | undefined => {
      const rule = this.#find(name);
      return rule?.credential.login.refreshing?.claim === claim ? rule : undefined;
    };
    const rule = claimed();
    if (rule && "tokens" in refresh) {
      const secrets = JSON.stringify({ ...(await this.#open(rule)), tokens: refresh.tokens });
      const sealed = await this.#services.rules.seal(rule, secrets);
      if (claimed()) this.#update(name, { refreshing: undefined, refreshedAt: Date.now() }, sealed);
    } else if (rule && "failed" in refresh) {
      // Nobody holds this claim, so a server that is down gets a pause.
      this.#update(name, { refreshing: { claim: "", until: Date.now() + limits.loginRetryMs, ...refresh } });
    } else if (rule) {
      this.#update(name, { refreshing: undefined, ...refresh });
    }
    this.#refreshes.announce();
  }

  /** For signing in again in the same way, and for revoking. Undefined if the rule has no login. */
  async secretsOf(ruleName: string): Promise<LoginSecrets | undefined> {
    const rule = this.#services.rules.get(ruleName);
    return rule?.credential?.login && this.#open(rule as WithLogin);
  }

  /** What OpenAI knows this installation by. */
  hostId(): string {
    const host = new Stored(this.#services.database, "login host", { id: crypto.randomUUID() });
    host.update({});
    return host.value.id;
  }

  /** A container could otherwise spend a login's rate limit, by calling a path that always answers 401. */
  #mayForceRefresh({ id }: LoginName): boolean {
    const count = (this.#forced.get(id) ?? 0) + 1;
    this.#forced.set(id, count);
    return count <= limits.refusedTokensPerMinute;
  }

  async #open(rule: WithLogin): Promise<LoginSecrets> {
    const { env, owner } = this.#services;
    return JSON.parse(await unseal(env, sealingPurpose(owner, rule), rule.credential.sealed));
  }

  #find({ rule: ruleName, id }: LoginName): WithLogin | undefined {
    const rule = this.#services.rules.get(ruleName);
    return rule?.credential?.login?.id === id ? (rule as WithLogin) : undefined;
  }

  #require(name: LoginName): WithLogin {
    const rule = this.#find(name);
    if (rule) return rule;
    throw new PaddockError("unavailable", `The egress rule "${name.rule}" has just been changed. Try again.`);
  }

  #update(name: LoginName, changes: Partial<StoredLogin>, sealed?: string): void {
    const { credential, ...scope } = this.#require(name);
    const login = { ...credential.login, ...changes };
    this.#services.rules.store({ ...scope, credential: { ...credential, login, sealed: sealed ?? credential.sealed } });
  }
}
