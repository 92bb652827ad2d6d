import { inBackground } from "../../objects/log.ts";
import { carriedRules, containerVariables, refuseConflicts } from "../../policy/carried-rules.ts";
import { type Attempt, type Denial, decide, decideOwn, type Permit } from "../../policy/decide.ts";
import type { Remote } from "../../policy/git-access.ts";
import { type ModelRoute, routeFor } from "../../policy/model-route.ts";
import { ownerRule } from "../../policy/owner-rule.ts";
import { reachesProvider } from "../../policy/providers.ts";
import type { Rule, RuleBook } from "../../policy/rule.ts";
import { reasonToKeepOut, rulesForUsers, UNNAMED_USER, userOf } from "../../policy/subscriptions.ts";
import { withHosts } from "../../protocol/allowed-hosts.ts";
import type { HostCount } from "../../protocol/api/activity.ts";
import type { AuditEntry, AuditPage, AuditQuery, EgressSettings, RuleInput } from "../../protocol/api/egress.ts";
import { PaddockError } from "../../protocol/errors.ts";
import type { ModelNeeds } from "../../protocol/providers.ts";
import { loadRuleBook } from "../../registry/rule-book.ts";
import type { Terms } from "../../usage/account.ts";
import type { Services } from "../services.ts";
import { AuditLog } from "./audit-log.ts";
import { CheckoutHosts } from "./checkout-hosts.ts";

type Needs = Pick<
  Services,
  "env" | "exports" | "database" | "registry" | "record" | "machine" | "checkpointRecords" | "events"
> & {
  readonly repository: { remotes(): Remote[]; goModules(): string[] };
  readonly spending: { terms(): Promise<Terms> };
};

/** Keeps a sandbox's audit log, and gives the policy the facts that it decides on. */
export class SandboxEgress {
  readonly #needs: Needs;
  readonly #audit: AuditLog;
  readonly #checkoutHosts: CheckoutHosts;
  /** Kept for the container's requests. It is read again at each boot, and when a rule changes. */
  #book: Promise<RuleBook> | undefined;

  constructor(needs: Needs) {
    this.#needs = needs;
    this.#audit = new AuditLog(needs.database);
    this.#checkoutHosts = new CheckoutHosts(needs, () => needs.repository.remotes());
    needs.machine.observe({
      environment: async () => containerVariables(this.#carried(await this.#reload()), needs.record.value.settings.env),
    });
  }

  /** Decides a request of the container's, and logs it before it can leave. This waits for no write. */
  async admit(attempt: Attempt, entry: AuditEntry): Promise<Permit | Denial> {
    const book = await (this.#book ?? this.#reload());
    const { egress, budget } = this.#needs.record.value.settings;
    const remotes = this.#needs.repository.remotes();
    const policy = {
      rules: carriedRules(book, egress, remotes),
      allow: egress.allow ?? [],
      remotes,
      goModules: this.#needs.repository.goModules(),
      checkoutHosts: this.#checkoutHosts.remember(remotes),
    };
    let verdict = decide(policy, attempt);
    // Only a model call waits for the owner's terms.
    if (verdict.decision === "allowed" && verdict.metered) {
      const { prices, hasMonthlyUsd } = await this.#needs.spending.terms();
      verdict = decide({ ...policy, hasBudget: budget !== null || hasMonthlyUsd }, attempt);
      if (verdict.decision === "allowed") verdict = { ...verdict, prices };
    }
    inBackground(
      "writing the audit log",
      this.#audit.put({ ...entry, decision: verdict.decision, rule: verdict.rule }),
    );
    return verdict;
  }

  async admitOwn(address: string): Promise<Permit | Denial> {
    const hosts = this.#checkoutHosts.remember(this.#needs.repository.remotes());
    return decideOwn(this.#carried(await this.#reload()), hosts, new URL(address));
  }

  /** Lets a user work in the sandbox, unless another's personal subscription serves it. */
  async admitUser(user: string): Promise<void> {
    const { record } = this.#needs;
    if (record.value.joinedBy || this.#users().includes(user)) return;
    const reason = reasonToKeepOut(user, await this.carried());
    if (reason) throw new PaddockError("forbidden", `${reason} Fork this sandbox to work in a copy.`);
    record.update({ joinedBy: user });
    this.#book = undefined;
  }

  allowHosts(hosts: readonly string[]): EgressSettings {
    return this.#changeAllowed("allowHosts", hosts);
  }

  disallowHosts(hosts: readonly string[]): EgressSettings {
    return this.#changeAllowed("disallowHosts", hosts);
  }

  /** Stores how requests went. */
  async report(entries: readonly AuditEntry[]): Promise<void> {
    await Promise.all(entries.map((entry) => this.#audit.put(entry)));
  }

  close(): void {
    this.#audit.close();
  }

  audit(query: AuditQuery): AuditPage {
    return this.#audit.list(query);
  }

  hosts(): HostCount[] {
    return this.#audit.hosts();
  }

  async providerStatus(agent: ModelNeeds, model?: string): Promise<ModelRoute> {
    return routeFor(agent, model, await this.carried());
  }

  /** The rules that it carries, and the hosts that it can reach besides its agent's provider. */
  async reach(): Promise<{ hosts: string[]; rules: string[] }> {
    const rules = (await this.carried()).filter(({ unusable }) => !unusable);
    const ruled = rules.flatMap((rule) => rule.hosts.filter((host) => !reachesProvider(host, rule)));
    const { allow = [] } = this.#needs.record.value.settings.egress;
    return { hosts: [...new Set([...allow, ...ruled])], rules: rules.map(({ name }) => name) };
  }

  /** Remembers the host of a checkout that was made without a request. `admit` remembers all others. */
  guardHostOf(url: string): void {
    this.#checkoutHosts.remember([{ url, push: true }]);
  }

  /** Throws if storing this rule would make it clash with another that the sandbox carries. */
  async checkRule(input: RuleInput): Promise<void> {
    const book = await (this.#book ?? this.#reload());
    const rules = this.#carried(new Map(book).set(input.name, ownerRule(input, book)));
    if (rules.some(({ name }) => name === input.name)) refuseConflicts(rules);
  }

  /** The next request uses the new rules at once. The container's variables may have to wait for a save to end. */
  async rulesChanged(): Promise<void> {
    this.#book = undefined;
    await this.#needs.machine.reconfigure();
  }

  #changeAllowed(change: "allowHosts" | "disallowHosts", hosts: readonly string[]): EgressSettings {
    const { record } = this.#needs;
    const { settings } = record.value;
    const egress = withHosts(settings.egress, change, hosts);
    record.update({ settings: { ...settings, egress } });
    this.#needs.events.emit({ type: "sandbox.updated" });
    return egress;
  }

  async carried(): Promise<Rule[]> {
    // Only a running sandbox is told when a rule changes.
    const kept = this.#needs.machine.bootId() === undefined ? undefined : this.#book;
    return this.#carried(await (kept ?? this.#reload()));
  }

  #users(): string[] {
    const { createdBy, joinedBy } = this.#needs.record.value;
    // 0.1.0 knew no people.
    return [createdBy ? userOf(createdBy) : UNNAMED_USER, ...(joinedBy ? [joinedBy] : [])];
  }

  #carried(book: RuleBook): Rule[] {
    return carriedRules(book, this.#needs.record.value.settings.egress, this.#needs.repository.remotes());
  }

  #reload(): Promise<RuleBook> {
    this.#book = loadRuleBook(this.#needs, this.#needs.record.value.owner)
      .then((book) => rulesForUsers(book, this.#users()))
      .catch((error: unknown) => {
        this.#book = undefined;
        throw error;
      });
    return this.#book;
  }
}
