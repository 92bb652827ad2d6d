import type { Automation } from "../protocol/api/automations.ts";
import type { EgressRule } from "../protocol/api/egress.ts";
import type { EnvironmentReport } from "../protocol/api/environment.ts";
import type { Defaults, OwnerPolicy } from "../protocol/api/policy.ts";
import type { Session } from "../protocol/sessions/session.ts";

// Variables and headers often hold keys, so a read-only caller sees their names and not their values.

const HIDDEN = "[hidden]";

type McpServer = NonNullable<Session["mcpServers"]>[string];

export function hideSandboxValues<Settings extends Pick<Defaults, "env" | "environment">>(sandbox: Settings): Settings {
  const { env, environment } = sandbox;
  const hidden = environment?.env ? { ...environment, env: namesOnly(environment.env) } : environment;
  return { ...sandbox, env: env && namesOnly(env), environment: hidden };
}

export function hidePolicyValues({ defaults, repos, limits }: OwnerPolicy): OwnerPolicy {
  return {
    defaults: defaults && hideSandboxValues(defaults),
    repos: repos && mapValues(repos, hideSandboxValues),
    limits,
  };
}

export function hideEnvironmentValues(report: EnvironmentReport): EnvironmentReport {
  return { ...report, resolved: { ...report.resolved, env: namesOnly(report.resolved.env) } };
}

export function hideSessionValues<Settings extends Pick<Session, "mcpServers">>(session: Settings): Settings {
  return { ...session, mcpServers: session.mcpServers && mapValues(session.mcpServers, hideServerValues) };
}

export function hideAutomationValues(automation: Automation): Automation {
  return { ...automation, task: hideSessionValues(hideSandboxValues(automation.task)) };
}

/** An upstream's path may be its secret, as a webhook's is. */
export function hideRuleValues(rule: EgressRule): EgressRule {
  return { ...rule, upstream: rule.upstream && new URL(rule.upstream).origin };
}

/** A server is as often given its key in an argument, or anywhere in its URL after the host. */
function hideServerValues(server: McpServer): McpServer {
  if ("url" in server) return { url: new URL(server.url).origin, headers: server.headers && namesOnly(server.headers) };
  return { command: server.command, args: server.args?.map(() => HIDDEN), env: server.env && namesOnly(server.env) };
}

function namesOnly(values: Record<string, string>): Record<string, string> {
  return mapValues(values, () => HIDDEN);
}

function mapValues<Value>(record: Record<string, Value>, change: (value: Value) => Value): Record<string, Value> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value)]));
}
