import type { EgressSettings } from "../protocol/api/egress.ts";
import type { Defaults, OwnerPolicy } from "../protocol/api/policy.ts";
import { matchesGlob } from "./patterns.ts";

/** A pattern's one spelling. Hosts differ on whether case matters, and a person who types a name does not care. */
export function patternOf(text: string): string {
  return text.toLowerCase().replaceAll(/^https:\/\/|(\.git|\/)$/g, "");
}

/** A pattern with no host matches on every host. */
function matchesRepo(pattern: string, url: string): boolean {
  const name = patternOf(url);
  const hasHost = /^[^/]*\./.test(pattern);
  return matchesGlob(pattern, hasHost ? name : name.slice(name.indexOf("/") + 1));
}

/** The owner's defaults, then those of each pattern that the repository matches, with the most exact on top. */
export function defaultsFor({ defaults = {}, repos = {} }: OwnerPolicy, url: string | undefined): Defaults {
  return Object.entries(repos)
    .map(([text, settings]) => ({ pattern: patternOf(text), settings }))
    .filter(({ pattern }) => url !== undefined && matchesRepo(pattern, url))
    .sort((a, b) => exactness(a.pattern) - exactness(b.pattern))
    .reduce((below, { settings }) => onTopOf(below, settings), defaults);
}

/** A pattern is more exact the more of the path it spells out. Naming a host only breaks a tie. */
function exactness(pattern: string): number {
  const path = pattern.replace(/^[^/]*\.[^/]*\//, "");
  return 4 * path.replaceAll("*", "").length + (path.includes("*") ? 0 : 2) + (path === pattern ? 0 : 1);
}

/** Hosts, rules, variables, labels and an environment's parts add up. Any other setting replaces the one below. */
export function onTopOf<Given extends Defaults>(below: Defaults, given: Given): Given {
  const { egress, env, labels, environment } = below;
  return {
    ...below,
    ...given,
    ...(egress && { egress: egressOnTopOf(egress, given.egress ?? {}) }),
    ...(env && { env: { ...env, ...given.env } }),
    ...(labels && { labels: { ...labels, ...given.labels } }),
    ...(environment && given.environment && { environment: merged(environment, given.environment) }),
  };
}

/** A sandbox's egress after a change. The given hosts replace its own. If its rules were added to the default ones, the
 * given rules are added too, unless the change sets `keepDefaults` itself. */
export function changedEgress({ rules, keepDefaults }: EgressSettings, given: EgressSettings): EgressSettings {
  return keepDefaults && given.keepDefaults === undefined ? egressOnTopOf({ rules }, given) : given;
}

function egressOnTopOf(below: EgressSettings, given: EgressSettings): EgressSettings {
  if (given.keepDefaults === false) return given;
  const hosts = (below.allow ?? given.allow) && { allow: union(below.allow, given.allow) };
  const wantsNoRules = given.rules?.length === 0 && !given.keepDefaults;
  if (!below.rules || wantsNoRules) return { ...given, ...hosts };
  return { ...hosts, rules: union(below.rules, given.rules), keepDefaults: below.keepDefaults ?? true };
}

/** Joins two environments field by field: lists and maps add up, and any other value replaces the one below. */
function merged<Fields extends Record<string, unknown>>(below: Fields, given: Fields): Fields {
  const joined = Object.entries(given).map(([field, value]) => {
    const earlier = below[field];
    if (Array.isArray(earlier) && Array.isArray(value)) return [field, union(earlier, value)];
    return [field, typeof earlier === "object" && typeof value === "object" ? { ...earlier, ...value } : value];
  });
  return { ...below, ...Object.fromEntries(joined) };
}

function union<Item>(first: readonly Item[] = [], second: readonly Item[] = []): Item[] {
  return [...new Set([...first, ...second])];
}
