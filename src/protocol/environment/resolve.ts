import type { EnvironmentSettings, ResolvedEnvironment, Tools } from "./environment.ts";
import { condaName } from "./tools.ts";

/** Later layers win. Tools, services and variables are taken name by name, and every other field whole. */
export function resolveEnvironment(...layers: readonly (EnvironmentSettings | undefined)[]): ResolvedEnvironment {
  const given = layers.filter((layer) => layer !== undefined);
  const last = <Key extends keyof EnvironmentSettings>(key: Key): EnvironmentSettings[Key] =>
    given.findLast((layer) => layer[key] !== undefined)?.[key];
  return {
    packages: [...new Set(last("packages"))],
    tools: mergeTools(...given.map(({ tools }) => tools)),
    setup: last("setup"),
    services: Object.assign({}, ...given.map(({ services }) => services)),
    env: Object.assign({}, ...given.map(({ env }) => env)),
    browser: last("browser") ?? false,
    check: last("check"),
  };
}

/** Later layers win, also where they call a tool by another of its names. */
export function mergeTools(...layers: readonly EnvironmentSettings["tools"][]): Tools {
  const entries = layers.flatMap((tools) => Object.entries(tools ?? {}));
  const byPackage = new Map(entries.map(([name, version]) => [condaName(name), { name, version }]));
  return Object.fromEntries([...byPackage.values()].flatMap(({ name, version }) => (version ? [[name, version]] : [])));
}
