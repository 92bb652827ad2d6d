import { cloudflareTest } from "@cloudflare/vitest-plugin";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";
import { readWranglerConfig } from "./scripts/local/wrangler-config.ts";

const wrangler = await readWranglerConfig();

// The pool cannot parse our `containers` block, so the other bindings are repeated here.
const workerd = cloudflareTest({
  main: "./src/index.ts",
  miniflare: {
    compatibilityDate: wrangler.compatibility_date,
    compatibilityFlags: wrangler.compatibility_flags,
    durableObjects: {
      SANDBOXES: { className: "Sandbox", useSQLite: true },
      REGISTRIES: { className: "Registry", useSQLite: true },
      TASKS: { className: "Task", useSQLite: true },
      TRAILS: { className: "Trail", useSQLite: true },
      AUTOMATIONS: { className: "Automations", useSQLite: true },
      USAGE: { className: "Usage", useSQLite: true },
      DELETIONS: { className: "Deletion", useSQLite: true },
      WEBHOOKS: { className: "Webhooks", useSQLite: true },
    },
    r2Buckets: ["BACKUPS"],
    bindings: {
      ...wrangler.vars,
      PADDOCK_ADMIN_TOKEN: "made-up-admin-token",
      PADDOCK_SECRET_KEY: "made-up-secret-key",
    },
  },
});

// Files share their modules, as loading those anew for each would take longer than the tests do.
const quick = (name: string) => ({ name, include: [`test/${name}/**/*.test.ts`], isolate: false, testTimeout: 60_000 });

const withContainers = (name: string) => ({
  test: {
    name,
    include: [`test/${name}/**/*.test.ts`],
    globalSetup: "test/e2e/support/global-setup.ts",
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 60_000, interval: 200 } },
  },
});

/** Vitest starts the largest files first. These are small and take minutes, so they would run on alone at the end. */
const LONG_FILES = /e2e\/(console\/double-clicks|tasks\/\w+|github\/story)\.test/;

class LongFilesFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const sorted = await super.sort(files);
    const long = sorted.filter(({ moduleId }) => LONG_FILES.test(moduleId));
    return [...new Set([...long, ...sorted])];
  }
}

export default defineConfig({
  test: {
    sequence: { sequencer: LongFilesFirst },
    // Container tests spend most of their time waiting.
    maxWorkers: 3,
    projects: [
      { test: quick("node") },
      { test: { ...quick("workerd"), setupFiles: "test/workerd/support/load-prices.ts" }, plugins: [workerd] },
      { test: { name: "programs", include: ["test/programs/**/*.test.ts"], testTimeout: 60_000 } },
      withContainers("e2e"),
      withContainers("slow"),
      withContainers("soak"),
    ],
  },
});
