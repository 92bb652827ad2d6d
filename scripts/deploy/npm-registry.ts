import { defaultNpmRegistry, npmRegistry } from "../local/npm.ts";
import { SetupError } from "../local/shell.ts";

/**
 * The registry for a deployment whose configuration names none. This machine's own may be private, or out of
 * Cloudflare's reach, so it is always npm's default.
 */
export async function chooseNpmRegistry(secretNames: readonly string[]): Promise<string> {
  const [own, standard] = await Promise.all([npmRegistry(), defaultNpmRegistry()]);
  if (own === standard) return standard;
  const advice = "Set PADDOCK_NPM_REGISTRY in the `vars` of your Wrangler configuration";
  // The token is most likely for this machine's registry, and must not be sent to another.
  if (secretNames.includes("NPM_TOKEN")) {
    throw new SetupError(
      `NPM_TOKEN could be for ${own} or for ${standard}. ${advice} to say which. Nothing was changed.`,
    );
  }
  console.log(`Sandboxes will use ${standard}, and not this machine's ${own}. ${advice} to change that.`);
  return standard;
}
