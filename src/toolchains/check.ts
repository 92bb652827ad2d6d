import { type Files, type Folder, foldersOf } from "./folders.ts";
import { gradleWrapper, packageJson } from "./manifests.ts";
import { inFolder, type Kind, LOCKFILES, projectsIn, REQUIREMENTS } from "./projects.ts";

const TESTS: Record<Kind, (folder: Folder) => string | undefined> = {
  javascript: javaScriptTests,
  python: pythonTests,
  go: () => "go test ./...",
  rust: () => "cargo test",
  maven: () => "mvn --batch-mode test",
  gradle: (folder) => `${gradleWrapper(folder) ? "./gradlew" : "gradle"} --no-daemon test`,
  ruby: rubyTests,
};

/** A command that runs the tests of each project, if any shows how. It is a guess, for a person to confirm. */
export function likelyCheck(files: Files): string | undefined {
  const commands = projectsIn(foldersOf(files)).flatMap(({ kind, folder }) => {
    const command = TESTS[kind](folder);
    return command ? inFolder(folder, command) : [];
  });
  return commands.join(" && ") || undefined;
}

function javaScriptTests(folder: Folder): string | undefined {
  const script = packageJson(folder, "scripts", "test");
  if (typeof script !== "string" || script.includes("no test specified")) return undefined;
  const declared = String(packageJson(folder, "packageManager"));
  const managers = Object.entries(LOCKFILES);
  const [manager = "npm"] =
    managers.find(([name]) => declared.startsWith(`${name}@`)) ??
    managers.find(([, locks]) => folder.has(...locks)) ??
    [];
  // `bun test` is Bun's own runner, whatever the script says.
  return manager === "bun" ? "bun run test" : `${manager} test`;
}

function pythonTests(folder: Folder): string {
  const python = folder.parent ? ".venv/bin/python" : "python";
  const manifests = ["pyproject.toml", "setup.cfg", "setup.py", ...REQUIREMENTS];
  if (manifests.some((name) => folder.text(name).includes("pytest"))) return `${python} -m pytest`;
  return folder.has("manage.py") ? `${python} manage.py test` : `${python} -m unittest`;
}

function rubyTests(folder: Folder): string | undefined {
  if (folder.text("Gemfile").includes("rspec")) return "bundle exec rspec";
  return folder.has("Rakefile") ? "bundle exec rake test" : undefined;
}
