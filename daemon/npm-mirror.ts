import { readFileSync } from "node:fs";

/** Written when the image is built: the registry that npm uses where nobody has configured one. */
const PUBLIC_REGISTRY_FILE = "/opt/paddock/public-registry";

/** Yarn and Bun do not read npm's global settings, so they are told of a mirror apart. */
export function mirrorVariables(env: Readonly<Record<string, string>>): Record<string, string> {
  const registry = env.NPM_CONFIG_REGISTRY ?? env.npm_config_registry ?? env.PADDOCK_NPM_REGISTRY;
  // These variables outrank some of a checkout's own settings, so they are set only where they are needed.
  if (!registry || registry === readFileSync(PUBLIC_REGISTRY_FILE, "utf8").trim()) return {};
  return { YARN_REGISTRY: registry, BUN_CONFIG_REGISTRY: registry, PADDOCK_NPM_MIRROR: registry };
}
