import type { EnvironmentSettings } from "../protocol/environment/environment.ts";
import { type Files, foldersOf } from "./folders.ts";
import { LATEST } from "./versions.ts";

const COMPOSE_FILES = ["compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"];

/** By the name of their Docker image. */
const DATABASES = {
  postgres: {
    tool: "postgresql",
    service: { command: "[ -d ~/db ] || initdb --username=postgres ~/db; postgres -D ~/db", port: 5432 },
  },
  redis: { tool: "redis", service: { command: "redis-server --dir ~ --appendonly yes", port: 6379 } },
};

/** A sandbox has no Docker. These tools and services replace the databases in a repository's Compose files. */
export function databasesIn(files: Files): Pick<EnvironmentSettings, "tools" | "services"> {
  const compose = foldersOf(files)
    .flatMap((folder) => COMPOSE_FILES.map((name) => folder.text(name)))
    .join("\n");
  const found = Object.entries(DATABASES).flatMap(([name, { tool, service }]) => {
    const image = new RegExp(`^ *image: *["']?(?:[\\w.-]+/)*${name}(?![\\w-])(?::(\\d+))?`, "m").exec(compose);
    return image ? [{ name, tool, service, version: image[1] ?? LATEST }] : [];
  });
  if (found.length === 0) return {};
  return {
    tools: Object.fromEntries(found.map(({ tool, version }) => [tool, version])),
    services: Object.fromEntries(found.map(({ name, service }) => [name, service])),
  };
}
