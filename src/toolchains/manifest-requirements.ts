import semver from "semver";
import type { Folder } from "./folders.ts";
import { gradleWrapper, packageJson, toml, usesPoetry } from "./manifests.ts";
import { GRADLE_BUILDS } from "./projects.ts";
import type { Requirement } from "./requirement.ts";

/** Before this version, a module's `go` line only chose the dialect, and any later Go builds it. */
const GO_LINE_IS_BINDING = ">=1.21";
/** The Java versions that suit each Gradle and the plugins of its time. The first row that fits counts. */
const JAVA_FOR_GRADLE = { "<5": "8", "<7.3": "11", "<8.5": "17", "<9": "17 - 21", "*": ">=17" };

/** What a folder's manifests ask for. */
export function requirementsIn(folder: Folder): Requirement[] {
  const requirements = [node, python, go, rust, maven, gradle, ruby].flatMap((read) => read(folder));
  return requirements
    .filter(({ file }) => folder.has(file))
    .map((requirement) => ({ ...requirement, file: folder.pathOf(requirement.file) }));
}

function node(folder: Folder): Requirement[] {
  const [pin, range] = ["volta", "engines"].map((key) => textIfAny(packageJson(folder, key, "node")));
  return [{ tool: "node", file: "package.json", pin, range }];
}

function python(folder: Folder): Requirement[] {
  const file = "pyproject.toml";
  const ranges = {
    [file]:
      textIfAny(toml(folder, file, "project", "requires-python")) ??
      textIfAny(toml(folder, file, "tool", "poetry", "dependencies", "python")),
    "setup.py": /python_requires *= *["']([^"'\n]+)/.exec(folder.text("setup.py"))?.[1],
    "setup.cfg": /^python_requires *= *(.+)/m.exec(folder.text("setup.cfg"))?.[1],
  };
  const requirements: Requirement[] = [
    ...Object.entries(ranges).map(([file, range]) => ({ tool: "python", file, range: fromPython(range) })),
    { tool: "python", file: "requirements.txt" },
  ];
  if (!usesPoetry(folder)) return requirements;
  // Poetry 2 refuses much that Poetry 1 only warned of.
  const isForFirst = /^lock-version = "(1\.\d|2\.0)"/m.test(folder.text("poetry.lock"));
  return [...requirements, { tool: "poetry", file, range: isForFirst ? "1" : undefined }];
}

/** Turns the notation of pip or of Poetry into npm's. An excluded release is too rare to steer the choice. */
function fromPython(range: string | undefined): string | undefined {
  return range
    ?.replaceAll(/!= *[\w.*]+/g, "")
    .replaceAll(/~= *(\d+\.\d+)(\.\d+)?/g, (_, series, patch) => (patch ? `~${series}${patch}` : `^${series}`))
    .replaceAll(/(==|<=|>) *(\d+\.\d+)(?![.\d])/g, "$1$2.0")
    .replaceAll(/={2,3}|,/g, " ");
}

function go(folder: Folder): Requirement[] {
  return ["go.work", "go.mod"].flatMap((file) => {
    const lines = folder.text(file).matchAll(/^[ \t]*(?:go[ \t]+|toolchain[ \t]+go)(\d+\.\d+)/gm);
    const binding = Array.from(lines, ([, series]) => `${series}.0`).filter((each) =>
      semver.satisfies(each, GO_LINE_IS_BINDING),
    );
    return [{ tool: "go", file }, ...binding.map((version) => ({ tool: "go", file, range: `>=${version}` }))];
  });
}

/** `rust-version` is the oldest that will do, and the newest dependencies often need a later one. */
function rust(): Requirement[] {
  return [{ tool: "rust", file: "Cargo.toml" }];
}

function maven(folder: Folder): Requirement[] {
  const file = "pom.xml";
  const pom = folder.text(file).replaceAll(/<!--[\s\S]*?(-->|$)/g, "");
  const levels = pom.matchAll(
    /<(?:java\.version|(?:maven\.compiler\.)?(?:release|source|target))>\s*(?:1\.)?(\d+)\s*</g,
  );
  const ranges = Array.from(levels, ([, level]) => `>=${level}`);
  // Java 8's compiler has no such option.
  if (ranges.length > 0 && /release>/.test(pom)) ranges.push(">=9");
  return [
    { tool: "maven", file, range: "3" },
    ...[undefined, ...ranges].map((range) => ({ tool: "java", file, range })),
  ];
}

function gradle(folder: Folder): Requirement[] {
  const file = GRADLE_BUILDS.find((name) => folder.has(name));
  if (!file) return [];
  const build = folder.text(file).replaceAll(/\/\/.*/g, "");
  const pin = /(?:JavaLanguageVersion\.of|jvmToolchain)\( *["']?(\d+)/.exec(build)?.[1];
  const level = /sourceCompatibility[ =]*(?:JavaVersion\.VERSION_|["'])?(?:1[._])?(\d+)/.exec(build)?.[1];
  const requirements: Requirement[] = [{ tool: "java", file, pin, range: level && `>=${level}` }];
  if (folder.ancestors().some((each) => each.has(...GRADLE_BUILDS))) return requirements;

  const wrapped = gradleWrapper(folder);
  // Gradle 8 runs on every Java from 8 to 24.
  if (!wrapped) return [...requirements, { tool: "gradle", file, range: Number(pin ?? level) > 24 ? "9" : "8" }];
  const [, range] = Object.entries(JAVA_FOR_GRADLE).find(([each]) => semver.satisfies(`${wrapped}.0`, each)) ?? [];
  return [...requirements, { tool: "java", file, range }];
}

function ruby(folder: Folder): Requirement[] {
  const [, said] = /^[ \t]*ruby[ (]+["']([^"'\n]+)/m.exec(folder.text("Gemfile")) ?? [];
  const isRange = said !== undefined && !/^\d/.test(said);
  const locked = /^RUBY VERSION\n +ruby (\d[\d.]*)/m.exec(folder.text("Gemfile.lock"))?.[1];
  const range = isRange ? fromPython(said.replace("~>", "~=")) : undefined;
  return [{ tool: "ruby", file: "Gemfile", pin: isRange ? locked : (said ?? locked), range }];
}

function textIfAny(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}
