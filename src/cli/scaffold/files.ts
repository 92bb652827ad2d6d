import { readFileSync } from "node:fs";
import { join } from "node:path";
import { applyEdits, type JSONPath, modify } from "jsonc-parser";
import manifest from "../../../package.json" with { type: "json" };
import { packageRoot } from "../package-root.ts";

/** Paddock is in no registry, so a deployment keeps the copy that made it. */
export const TARBALL = `vendor/${manifest.name}-${manifest.version}.tgz`;

const INSTALLED = `node_modules/${manifest.name}`;
const ASSEMBLE_IMAGE = `node ${INSTALLED}/dist/scripts/assemble-image.js`;
const TOOLS = ["@cloudflare/workers-types", "@types/node", "typescript", "wrangler"] as const;

const AGENTS = `
    // Your own agents, by name. Install each in the Dockerfile. See docs/adding-an-agent.md in ${manifest.name}.
    "PADDOCK_AGENTS": {
      // "mine": { "command": ["my-agent", "--acp"], "formats": ["openai-chat"], "history": ".mine/sessions",
      //           "env": { "OPENAI_BASE_URL": "{baseUrl}", "OPENAI_API_KEY": "{key}", "OPENAI_MODEL": "{model}" } }
    },`;

/** The text of each of a new deployment's files, by its path. `name` is the Worker's. */
export function scaffoldFiles(name: string): Record<string, string> {
  const templates = ["README.md", "Dockerfile", "src/index.ts"].map((path) => [path, read(`scaffold/${path}`)]);
  return {
    ...Object.fromEntries(templates),
    "wrangler.jsonc": wranglerConfig(name),
    "package.json": json(packageManifest(name)),
    "tsconfig.json": json({
      compilerOptions: {
        strict: true,
        module: "preserve",
        lib: ["esnext"],
        types: ["@cloudflare/workers-types", "node"],
        skipLibCheck: true,
        noEmit: true,
      },
      include: ["src"],
    }),
    ".gitignore": "node_modules\n.image/\n.paddock/\n.wrangler/\n.dev.vars\n.deploy.vars\n",
  };
}

function packageManifest(name: string): object {
  const launch = (script: string): string => `node ${INSTALLED}/scripts/launch.mjs dist/scripts/${script}.js`;
  return {
    name,
    private: true,
    type: "module",
    // wrangler looks for the joined Dockerfile before it runs its own build command.
    scripts: { start: launch("start"), deploy: launch("deploy"), check: "tsc", postinstall: ASSEMBLE_IMAGE },
    dependencies: { [manifest.name]: `file:${TARBALL}` },
    devDependencies: Object.fromEntries(TOOLS.map((tool) => [tool, manifest.devDependencies[tool]])),
  };
}

/** Made from Paddock's own, so that it has every binding. */
function wranglerConfig(name: string): string {
  const changes: [JSONPath, unknown][] = [
    [["name"], name],
    [["build", "command"], ASSEMBLE_IMAGE],
    [["build", "watch_dir"], "Dockerfile"],
    [["assets", "directory"], `${INSTALLED}/dist/console`],
    [["containers", 0, "images", "default", "dockerfile"], ".image/Dockerfile"],
    [["r2_buckets", 0, "bucket_name"], `${name}-backups`],
  ];
  return changes
    .reduce((text, [path, value]) => applyEdits(text, modify(text, path, value, {})), read("wrangler.jsonc"))
    .replace('"vars": {', (start) => start + AGENTS);
}

function read(path: string): string {
  return readFileSync(join(packageRoot(), path), "utf8");
}

function json(value: object): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
