import { authorizationRequest, type Expected, redemptionOf } from "../../oauth-client/authorization.ts";
import { CHATGPT, chatGptParameters, issuedClient, requirePlan } from "../../oauth-client/chatgpt.ts";
import { clientFor } from "../../oauth-client/registration.ts";
import { redeemCode } from "../../oauth-client/tokens.ts";
import { hostOf } from "../../policy/addresses.ts";
import { refusePrivateHosts } from "../../policy/destinations.ts";
import type { LoginSecrets, OAuthClient } from "../../policy/login.ts";
import { userOf } from "../../policy/subscriptions.ts";
import { ruleScope } from "../../protocol/api/egress.ts";
import type { LoginSettings, loginRoutes } from "../../protocol/api/logins.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { limits } from "../../protocol/limits/index.ts";
import { validate } from "../../protocol/validate.ts";
import { egressOf } from "../../registry/egress-stub.ts";
import type { RuleWithPlace } from "../../registry/logins.ts";
import { sealingPurpose } from "../../registry/rules.ts";
import { actorOf } from "../authority.ts";
import { readRule, ruleBookOf, storeRule } from "../egress.ts";
import type { Context, Operations } from "../operation.ts";
import { Passes } from "../passes.ts";
import { isForChatGpt, serverFor } from "./server.ts";

/** A login between its start and its finish. The caller carries it, so nothing is stored until it has succeeded. */
interface Pending {
  /** The owner, the rule and where the rule led when the login began. */
  readonly destination: string;
  readonly user: string;
  readonly settings: LoginSettings;
  readonly client: OAuthClient;
  readonly expected: Expected;
}

const LAPSED = "login: is unknown or has taken too long. Start it again.";
const pending = new Passes<Pending>("rule login", limits.signingInMs, LAPSED, "invalid_argument");

export const loginOperations: Operations<typeof loginRoutes> = {
  startLogin: {
    scope: "owner",
    role: "admin",
    trail: ({ name }) => `Start a login for rule ${name}`,
    async handle(context, { name, redirectUri, ...given }) {
      const { env, principal, registry } = context;
      const user = userOf(actorOf(principal));
      const last = Object.values(given).some(Boolean) ? undefined : await registry.logins.secretsOf(name);
      const settings = last?.settings ?? given;
      const rule = await ruleFor(context, name, settings);
      const found = await serverFor(context, rule, settings);
      if (last?.settings.clientSecret) requireSameServer(last.client.tokenEndpoint, found.server.token_endpoint);

      const isChatGpt = isForChatGpt(rule);
      // OpenAI's client id belongs to one account, and is kept for that person's next sign-in.
      const kept = last && (await registry.rules.get(name))?.credential?.setBy === user ? last.client.id : undefined;
      const client = await clientFor(
        found,
        isChatGpt ? { clientId: kept ?? CHATGPT.newClient } : settings,
        redirectUri,
      );
      const extra = isChatGpt ? chatGptParameters(client, await registry.logins.hostId()) : {};
      const { url, expected } = await authorizationRequest(found, client, redirectUri, extra);
      const destination = sealingPurpose(principal.owner, rule);
      return {
        authorizationUrl: url,
        login: await pending.issue(env, { destination, user, settings, client, expected }),
      };
    },
  },

  finishLogin: {
    scope: "owner",
    role: "admin",
    trail: ({ name }, rule) => `Give rule ${name} a login${rule?.login ? ` at ${rule.login.server}` : ""}`,
    async handle(context, { name, login, callback }) {
      const { env, principal, registry } = context;
      const { destination, user, settings, client: asking, expected } = await pending.open(env, login);
      const rule = await ruleFor(context, name, settings);
      if (destination !== sealingPurpose(principal.owner, rule) || user !== userOf(actorOf(principal))) {
        const message = "This login was started by someone else, or for a rule that leads elsewhere. Start it again.";
        throw new PaddockError("conflict", message);
      }
      const answer = new URLSearchParams(callback);
      const redemption = redemptionOf(answer, expected, asking);
      const isPersonal = isForChatGpt(rule);
      const client = isPersonal ? issuedClient(asking, answer) : asking;
      await storeRule(context, rule, await ruleBookOf(context), async () => {
        const { tokens, scope } = await redeemCode(client, redemption);
        if (isPersonal) requirePlan(scope);
        // Only an app that the user has registered needs the same address the next time.
        const redirectUri = settings.clientId && expected.redirectUri;
        const secrets: LoginSecrets = { format: 1, settings, client, tokens };
        await registry.logins.put(rule, secrets, user, { isPersonal, redirectUri });
      });
      return readRule(context, name);
    },
  },
};

/** A client's secret goes only to the server that the user gave it for. */
function requireSameServer(earlier: string, now: string): void {
  const [from, to] = [new URL(earlier).origin, new URL(now).origin];
  if (from === to) return;
  const advice = "If that is right, sign in with the client's id and secret for that server.";
  throw new PaddockError("conflict", `This rule was signed in at ${from}, and is now sent to ${to}. ${advice}`);
}

/** The rule as it will be with its login: the owner's own, a copy of a built-in one, or a new one for the resource. */
async function ruleFor(context: Context, name: string, { resource }: LoginSettings): Promise<RuleWithPlace> {
  const bearer = { header: "authorization", scheme: "bearer" } as const;
  const own = await context.registry.rules.get(name);
  // The upstream of a built-in rule is the deployment's gateway, which is not to see this token.
  if (own) {
    const gateway = (await egressOf(context.exports).deploymentRules()).find((rule) => rule.name === name)?.upstream;
    const upstream = own.upstream === gateway ? undefined : own.upstream;
    return { ...own, upstream, credential: { ...bearer, env: own.credential?.env } };
  }
  const builtIn = (await ruleBookOf(context)).get(name);
  const hosts = builtIn?.hosts ?? (resource && [hostOf(new URL(resource))]);
  if (!hosts) {
    const advice = `To make one for an MCP server, give its address: \`paddock login ${name} --mcp <url>\`.`;
    throw new PaddockError("not_found", `There is no egress rule "${name}". ${advice}`);
  }
  refusePrivateHosts("resource", hosts);
  const scope = validate(ruleScope, { name, hosts, methods: builtIn?.methods, paths: builtIn?.paths });
  return { ...scope, credential: bearer };
}
