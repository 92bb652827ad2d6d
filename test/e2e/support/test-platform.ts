import { UNREACHABLE_SOURCES } from "../../../scripts/local/package-sources.ts";
import { startPlatform } from "../../../scripts/local/platform.ts";
import { readWranglerConfig } from "../../../scripts/local/wrangler-config.ts";

export const SECRETS = { PADDOCK_ADMIN_TOKEN: "made-up-admin-token", PADDOCK_SECRET_KEY: "made-up-secret-key" };

/** Runs the test Worker. `change` may alter the configuration first. */
export async function startTestPlatform(stateDir, change = (_config) => {}) {
  const config = { ...(await readWranglerConfig()), main: "test/e2e/support/worker.ts" };
  config.vars.PADDOCK_NPM_REGISTRY = "https://registry.test/";
  Object.assign(config.vars, UNREACHABLE_SOURCES);
  change(config);
  const platform = await startPlatform({ stateDir, port: 0, secrets: SECRETS, config });
  const { server, engine, label, env, imageTags } = platform;
  const address = {
    url: server.url,
    inspectorUrl: server.inspectorUrl,
    pid: server.pid,
    token: SECRETS.PADDOCK_ADMIN_TOKEN,
    dockerHost: engine.host,
    logFile: server.logFile,
    stateDir,
    label,
    env,
    imageTags,
  };
  return { address, stop: platform.stop };
}
