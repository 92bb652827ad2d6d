import type { Env } from "../env.ts";
import { revoke } from "../oauth-client/tokens.ts";
import { allOf, unlessMissing } from "../objects/calls.ts";
import { logError } from "../objects/log.ts";
import { carriedRules, refuseConflicts, refuseKeysInEnv } from "../policy/carried-rules.ts";
import { checkDestination, refusePrivateHosts } from "../policy/destinations.ts";
import { ownerRule } from "../policy/owner-rule.ts";
import type { Rule, RuleBook } from "../policy/rule.ts";
import { holdsSubscription, userOf } from "../policy/subscriptions.ts";
import { GRANTABLE_RULES, grantsOf, subscriptionAdvice } from "../policy/worker-secrets.ts";
import type { EgressRule, egressRoutes, RuleGrant, RuleInput, ruleRoutes } from "../protocol/api/egress.ts";
import { DEFAULT_OWNER } from "../protocol/api/owners.ts";
import type { Settings } from "../protocol/api/sandboxes.ts";
import { PaddockError } from "../protocol/errors.ts";
import { egressOf } from "../registry/egress-stub.ts";
import { type RemoteRegistry, registryOf } from "../registry/registry.ts";
import { loadRuleBook } from "../registry/rule-book.ts";
import { type RemoteSandbox, sandboxOf } from "../sandbox/sandbox.ts";
import { actingOwner, actorOf } from "./authority.ts";
import { hideRuleValues } from "./hidden-values.ts";
import type { Context, Operations, SandboxContext, SandboxOperations } from "./operation.ts";
import { listed } from "./trail-lines.ts";
import { requireWithinLimits } from "./under-policy.ts";

/** Refuses a sandbox's settings before they are stored. */
export async function checkEgressSettings(context: Context, settings: Pick<Settings, "egress" | "env">): Promise<void> {
  checkAgainstRules(await ruleBookOf(context), settings);
}

export function checkAgainstRules(book: RuleBook, { egress, env }: Pick<Settings, "egress" | "env">): void {
  const unknown = egress.rules?.find((name) => !book.has(name));
  if (unknown) throw new PaddockError("invalid_argument", `egress.rules: ${noSuchRule(unknown, book)}`);
  refusePrivateHosts("egress.allow", egress.allow ?? []);
  const rules = carriedRules(book, egress, []);
  refuseConflicts(rules);
  refuseKeysInEnv(rules, env);
}

/** The Worker's own audited call to a git host's API, with the token and upstream of the sandbox's rule for it. */
export async function fetchWithCredential(
  { exports, principal, sandboxId }: SandboxContext,
  request: Request,
): Promise<Response> {
  const egress = egressOf(exports, { owner: principal.owner, sandboxId });
  const reply = await egress.sendOwn(request);
  if ("error" in reply) throw new PaddockError(reply.error.code, reply.error.message);
  return reply;
}

export const ruleOperations: Operations<typeof ruleRoutes> = {
  putEgressRule: {
    scope: "owner",
    role: "admin",
    trail: ruleLine,
    async handle(context, input) {
      if (input.upstream === undefined) refusePrivateHosts("hosts", input.hosts);
      else checkDestination("upstream", input.upstream, context.principal.admin);
      await storeRule(context, input, await ruleBookOf(context));
      return readRule(context, input.name);
    },
  },
  getEgressRule: {
    scope: "owner",
    role: "viewer",
    handle: (context, { name }) => readRule(context, name),
    forReadOnly: hideRuleValues,
  },
  listEgressRules: {
    scope: "owner",
    role: "viewer",
    handle: async (context) => ({ items: [...(await ruleBookOf(context)).values()].map(describe) }),
    forReadOnly: ({ items }) => ({ items: items.map(hideRuleValues) }),
  },
  deleteEgressRule: {
    scope: "owner",
    role: "admin",
    trail: ({ name }) => `Delete rule ${name}`,
    handle: (context, { name }) =>
      revokingLostLogin(context, name, async () => {
        try {
          await context.registry.rules.remove(name);
        } finally {
          // Also when it is gone already: this may be the retry of a call that did not reach every sandbox.
          await inEachAwake(context, (egress) => egress.rulesChanged());
        }
      }),
  },
  grantEgressRule: {
    scope: "deployment",
    role: "admin",
    trail: ({ owner, rule }) => ({ owner, summary: `Grant the Worker's secrets for rule ${rule}` }),
    async handle({ env, exports }, grant) {
      const rule = (await egressOf(exports).deploymentRules()).find(({ name }) => name === grant.rule);
      if (rule && holdsSubscription(rule)) throw new PaddockError("forbidden", subscriptionAdvice(rule.name));
      await registryOf(env, grant.owner).status.beforeChange();
      await changeGrant(env, grant, (rules) => rules.grant(grant.rule));
      return grant;
    },
  },
  revokeEgressGrant: {
    scope: "deployment",
    role: "admin",
    trail: ({ owner, rule }) => ({ owner, summary: `Take back the Worker's secrets for rule ${rule}` }),
    handle: ({ env }, grant) => changeGrant(env, grant, (rules) => rules.revokeGrant(grant.rule)),
  },
  listEgressGrants: {
    scope: "owner",
    role: "viewer",
    async handle({ env, principal }, input) {
      const owner = actingOwner(principal, input.owner);
      const granted = await registryOf(env, owner).rules.granted();
      return { items: grantsOf(owner, granted).map((rule) => ({ owner, rule })) };
    },
  },
};

export const egressOperations: SandboxOperations<typeof egressRoutes> = {
  // As with `update`, a token for this sandbox alone must not change what it reaches.
  allowHosts: {
    scope: "owner",
    role: "member",
    trail: ({ hosts }) => `Allow ${listed(hosts)}`,
    async handle(context, { hosts }) {
      refusePrivateHosts("hosts", hosts);
      await requireWithinLimits(context, { egress: { allow: hosts } });
      return context.sandbox.egress.allowHosts(hosts);
    },
  },
  disallowHosts: {
    scope: "owner",
    role: "member",
    trail: ({ hosts }) => `Disallow ${listed(hosts)}`,
    handle: ({ sandbox }, { hosts }) => sandbox.egress.disallowHosts(hosts),
  },
  audit: { scope: "sandbox", role: "viewer", handle: ({ sandbox }, query) => sandbox.egress.audit(query) },
};

async function changeGrant(
  env: Env,
  { owner, rule }: RuleGrant,
  change: (rules: RemoteRegistry["rules"]) => Promise<void>,
): Promise<void> {
  if (!GRANTABLE_RULES.includes(rule)) {
    const message = `rule: only these have Worker secrets to grant: ${GRANTABLE_RULES.join(", ")}.`;
    throw new PaddockError("invalid_argument", message);
  }
  if (owner === DEFAULT_OWNER) {
    throw new PaddockError("invalid_argument", `owner: "${DEFAULT_OWNER}" always has the use of the Worker's secrets.`);
  }
  const registry = registryOf(env, owner);
  await change(registry.rules);
  await inEachAwake({ env, registry }, (egress) => egress.rulesChanged());
}

/** Stores an owner's rule, unless it clashes with another that some sandbox carries, and applies it to those that run. */
export async function storeRule(
  context: Context,
  input: RuleInput,
  book: RuleBook,
  store = (): Promise<void> => context.registry.rules.put(input, userOf(actorOf(context.principal))),
): Promise<void> {
  const rule = ownerRule(input, book);
  if (rule.byDefault) refuseConflicts(carriedRules(new Map(book).set(rule.name, rule), {}, []));
  await inEachAwake(context, (egress) => egress.checkRule(input));
  await revokingLostLogin(context, input.name, async () => {
    await store();
    await inEachAwake(context, (egress) => egress.rulesChanged());
  });
}

/** Makes a change to a rule, even if its login does not open or its server does not answer. */
async function revokingLostLogin({ registry }: Context, name: string, change: () => Promise<void>): Promise<void> {
  const unrevoked = (error: unknown): undefined => void logError("revoking a login failed", error, { rule: name });
  const login = await registry.logins.secretsOf(name).catch(unrevoked);
  try {
    await change();
  } finally {
    // Also if only telling the sandboxes failed, as a retry would find no tokens.
    if (login && !(await registry.rules.get(name))?.credential?.login)
      await revoke(login.client, login.tokens).catch(unrevoked);
  }
}

export function ruleBookOf(context: Context): Promise<RuleBook> {
  return loadRuleBook(context, context.principal.owner);
}

export async function readRule(context: Context, name: string): Promise<EgressRule> {
  const book = await ruleBookOf(context);
  const rule = book.get(name);
  if (!rule) throw new PaddockError("not_found", noSuchRule(name, book));
  return describe(rule);
}

function ruleLine({ name, hosts, git, upstream, methods, credential }: RuleInput): string {
  const parts = [
    `Set rule ${name} for ${listed(hosts)}`,
    git &&
      `pushes to ${listed([...git.branches, ...(git.tags ? ["tags"] : [])])}${git.deletions ? ", with deletions" : ""}`,
    // Its path may be a secret.
    upstream && `upstream ${new URL(upstream).origin}`,
    methods && `methods ${listed(methods)}`,
    credential && `${credential.value === undefined ? "the same" : "a new"} credential`,
  ];
  return parts.filter(Boolean).join("; ");
}

function noSuchRule(name: string, book: RuleBook): string {
  return `There is no egress rule "${name}". There are: ${[...book.keys()].join(", ")}.`;
}

/** Names each field that may be shown, so that no value can slip out with a new one. */
function describe(rule: Rule): EgressRule {
  const { name, source, byDefault, hosts, methods, paths, upstream, git, provider, providerFetches } = rule;
  const [credential] = rule.credentials.map(({ header, scheme, env }) => ({ header, scheme, env }));
  const needsGrant = rule.grantAdvice ? true : undefined;
  return {
    name,
    source,
    byDefault,
    hosts,
    methods,
    paths,
    upstream,
    git,
    provider,
    providerFetches,
    credential,
    needsGrant,
    login: rule.login,
    subscriber: rule.subscriber,
  };
}

/** Reaches every one, even if some fail. A sleeping sandbox reads the rules when it wakes. */
export async function inEachAwake(
  { env, registry }: Pick<Context, "env" | "registry">,
  work: (egress: RemoteSandbox["egress"]) => Promise<void>,
): Promise<void> {
  const ids = await registry.sandboxes.awakeIds();
  await allOf(ids.map((id) => unlessMissing(work(sandboxOf(env, id).egress))));
}
