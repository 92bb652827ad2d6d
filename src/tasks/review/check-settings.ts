import * as z from "zod";

/** Files that do nothing but say how a check runs. */
const SETTINGS = [
  // JavaScript's test runners, compilers, linters and package managers
  /(^|\/)(\.(mocharc|taprc|c8rc|nycrc|babelrc|swcrc|eslintrc|eslintignore|pnpmfile)(\.\w+)?|mocha\.opts|jasmine\.json)$/,
  /(^|\/)(jest|vitest|vite|ava|karma|playwright|cypress|babel|eslint|node)\.([\w-]+\.)?(config|conf|workspace|setup)\.\w+$/,
  /(^|\/)(setuptests\.\w+|tsconfig[\w.-]*\.json|biome\.jsonc?|turbo\.json|nx\.json|deno\.jsonc?)$/,
  /(^|\/)(\.npmrc|\.yarnrc(\.yml)?|bunfig\.toml|pnpm-workspace\.yaml|\.pnp\.\w+|\.nvmrc|\.env\.test)$/,
  /(^|\/)(node_modules|\.yarn\/(releases|plugins|patches)|\.?venv|site-packages)\/|(^|\/)patches\/[^/]+\.patch$/,
  // Python's. A module beside the code takes the place of the installed one of the same name.
  /(^|\/)(conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|\.coveragerc|(site|user)customize\.py|[^/]+\.pth)$/,
  /(^|\/)(pip\.conf|uv\.toml|\.?ruff\.toml|mypy\.ini|\.flake8)$|^(pytest|unittest)(\.py$|\/)/,
  // Go's, Rust's, Java's and Ruby's
  /(^|\/)(go\.work|\.golangci\.\w+|\.cargo\/config(\.toml)?|rust-toolchain(\.toml)?|nextest\.toml|build\.rs)$/,
  /(^|\/)(mvnw|gradlew|gradle\.properties|settings\.gradle(\.kts)?|junit-platform\.properties|testng\.xml)$/,
  /(^|\/)(\.mvn|gradle\/wrapper|buildsrc|\.bundle)\/|(^|\/)(\.rspec|(spec|rails|test)_helper\.rb)$/,
  // This task goes by the starting commit's, but once the diff is merged it gives every later task its check
  /^paddock\.json$/,
  // Task runners, and the scripts that a check usually ends up in
  /(^|\/)((gnu)?makefile|\.?justfile|rakefile|taskfile\.ya?ml|[^/]+\.(mk|rake))$/,
  /^((scripts?|bin|ci|tools)\/(run[-_]?)?(tests?|check|ci)(\.\w+)?|(run[-_]?)?(tests?|check)\.sh|run[-_]?tests?\.\w+)$/,
];

const RUNNER_FIELDS = ["scripts", "jest", "mocha", "ava", "tap", "vitest", "c8", "nyc", "babel", "eslintConfig"];
const INSTALL_FIELDS = ["config", "workspaces", "packageManager"];
const DEPENDENCY_FIELDS = ["dependencies", "devDependencies", "optionalDependencies", "overrides", "resolutions"];
const jsonObject = z.record(z.string(), z.unknown());

/** For a file that lists dependencies as well, the part of its text that says how a check runs. */
const MANIFESTS: Record<string, (text: string) => string> = {
  "package.json": packageSettings,
  "pyproject.toml": (text) => sections(text, /pytest|tox|nox|coverage|ruff|mypy|envs|poe|scripts|entry-points|sources/),
  "setup.cfg": (text) => sections(text, /pytest|tox|coverage|flake8|mypy|aliases|entry_points/),
  "cargo.toml": (text) => sections(text, /^\[+(lib|bin|test|features|workspace)\]|^\[(patch|profile)\b/),
  "go.mod": (text) =>
    linesOf(text)
      .filter((line) => line.includes("=>"))
      .join("\n"),
  "pom.xml": (text) => without(text, /^<\/?(dependenc(y|ies)|groupId|artifactId|scope|[\w.-]*version)>/i),
  "build.gradle": gradleSettings,
  "build.gradle.kts": gradleSettings,
};

export function isCheckSetting(path: string): boolean {
  const lower = path.toLowerCase();
  return SETTINGS.some((pattern) => pattern.test(lower));
}

/** If the file is a manifest, how to get from its text the part that bears on a check. A dependency's version does not. */
export function manifestReader(path: string): ((text: string) => string) | undefined {
  const name = path.slice(path.lastIndexOf("/") + 1).toLowerCase();
  return Object.hasOwn(MANIFESTS, name) ? MANIFESTS[name] : undefined;
}

function packageSettings(text: string): string {
  const manifest = jsonObject.safeParse(parsed(text)).data;
  if (!manifest) return text;
  // A dependency from a path, a URL or under another name can stand in for the test runner.
  const replaced = DEPENDENCY_FIELDS.flatMap((field) =>
    Object.entries(jsonObject.safeParse(manifest[field]).data ?? {}),
  ).filter(([, source]) => /^(?!workspace:|catalog:)(\.|.*[:/])/.test(String(source)));
  const settings = [...RUNNER_FIELDS, ...INSTALL_FIELDS].flatMap((field) =>
    field in manifest ? [[field, manifest[field]]] : [],
  );
  return [...settings, ...replaced].map((entry) => JSON.stringify(entry)).join("\n");
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text.trim());
  } catch {
    // Then all of its text counts.
    return undefined;
  }
}

function gradleSettings(text: string): string {
  return without(text, /^(api|\w*(implementation|compileOnly|runtimeOnly))[ (]+["'][\w.:+-]+["']\)?$|^version ?=/i);
}

/** The lines of a TOML or INI file under the matching headings, and the keys that do the same from elsewhere. */
function sections(text: string, heading: RegExp): string {
  let isInside = false;
  const kept = linesOf(text).filter((line) => {
    if (line.startsWith("[")) isInside = heading.test(line);
    return isInside || /^((tool\.)?pytest\.|autotests\b|build ?=)/.test(line);
  });
  return kept.join("\n");
}

function without(text: string, dependency: RegExp): string {
  return linesOf(text)
    .filter((line) => !dependency.test(line) || line.split("<").length > 3)
    .join("\n");
}

function linesOf(text: string): string[] {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
}
