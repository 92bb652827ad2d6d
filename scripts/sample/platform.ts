import { UNREACHABLE_SOURCES } from "../local/package-sources.ts";
import type { Platform } from "../local/platform.ts";
import { withScratchPlatform } from "../local/scratch-platform.ts";
import { readWranglerConfig } from "../local/wrangler-config.ts";
import type { GitHost } from "../mocks/git-host.ts";
import { startSampleGitHost } from "./git-host.ts";

interface Sample extends Platform {
  readonly adminToken: string;
  readonly gitHost: GitHost;
}

/** Runs `work` on a Paddock whose GitHub is a mock with the sample repository. Nothing of it is kept. */
export async function withSample(
  options: { interrupted: Promise<void>; secrets?: Record<string, string> },
  work: (sample: Sample) => Promise<number>,
): Promise<number> {
  const config = await readWranglerConfig();
  // The repository needs no packages, so its sandboxes are given no real registry.
  Object.assign(config.vars, UNREACHABLE_SOURCES, { PADDOCK_NPM_REGISTRY: "https://registry.test/" });
  const gitHost = await startSampleGitHost();
  try {
    return await withScratchPlatform({ ...options, config }, async (platform, adminToken) => {
      await platform.admin.putEgressRule(gitHost.rule());
      return work({ ...platform, adminToken, gitHost });
    });
  } finally {
    await gitHost.close();
  }
}
