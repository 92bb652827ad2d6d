import semver from "semver";

interface Tool {
  /** How many numbers name a series, within which one release can stand in for another. */
  readonly series: number;
  /** The series that the image has. */
  readonly inImage?: string;
  /** A subfolder that asks for an older version is taken to be unused, and is ignored if the top folder needs this tool. */
  readonly oldest?: string;
  /** The series that are tried against a range, best first. */
  readonly preferred?: readonly string[];
  /** For files that name no version. By default, the newest. */
  readonly usual?: string;
}

const OTHERS = [
  ...["maven", "gradle", "poetry", "uv", "deno", "erlang", "elixir", "php", "postgresql", "redis"],
  ...["cmake", "just", "shellcheck", "terraform", "golangci-lint"],
];

/** The tools that are installed when a repository's files name them. */
export const TOOLS: ReadonlyMap<string, Tool> = new Map<string, Tool>([
  ["node", { series: 1, inImage: "24", oldest: "18", preferred: ["24", "22", "20", "18", "16", "14", "12"] }],
  [
    "python",
    { series: 2, inImage: "3.13", oldest: "3.9", preferred: ["3.13", "3.12", "3.11", "3.10", "3.9", "3.8", "3.7"] },
  ],
  ["go", { series: 2 }],
  ["rust", { series: 2 }],
  ["java", { series: 1, preferred: ["8", "11", "17", "21", "25"], usual: "21" }],
  ["ruby", { series: 2, preferred: ["3.4", "3.3", "3.2", "3.1", "2.7"], usual: "3.4" }],
  ...OTHERS.map((name): [string, Tool] => [name, { series: 1 }]),
]);

export const LATEST = "latest";

/** Node's long-term releases, from version 4 on. */
const LTS_NAMES = "argon boron carbon dubnium erbium fermium gallium hydrogen iron jod krypton lithium".split(" ");

/** A version as version managers and people spell it, as numbers or `latest`. Undefined if it is neither. */
export function plainVersion(tool: string, written: string): string | undefined {
  const text = written.trim().toLowerCase();
  const { inImage, usual = LATEST } = TOOLS.get(tool) ?? {};
  if (text === "system") return inImage ?? usual;
  if (/^(latest|stable|current|node|\*)$/.test(text)) return LATEST;
  if (tool === "rust" && /^(stable|beta|nightly)\b/.test(text)) return LATEST;
  if (tool === "java") return (/java(\d\d?)/.exec(text) ?? /(?:^|-)(?:1\.)?(\d{1,9})/.exec(text))?.[1];
  if (tool === "node") {
    const [, name, back = "0"] = /^(?:lts[/-]?)?(?:([a-z]+)|\*|-(\d+))?$/.exec(text) ?? [];
    if (name && LTS_NAMES.includes(name)) return String(4 + 2 * LTS_NAMES.indexOf(name));
    if (!name && /^lts(\/\*|\/-\d+)?$/.test(text)) return String(Number(inImage) - 2 * Number(back));
  }
  if (/^[\^~<>=]/.test(text) && semver.validRange(text)) return versionWithin(tool, [text]);
  return /^(?:v|go|(?:ruby|c?python)[-@]?)?(\d{1,9}(?:\.\d{1,9}){0,2})(?:$|\.[x*]|[-+/]|[a-z]+\d*$)/.exec(text)?.[1];
}

export function seriesOf(tool: string, version: string): string {
  return version.split(".", TOOLS.get(tool)?.series).join(".");
}

/** The best version for all these ranges, or else for as many of the first ones as agree. */
export function versionWithin(tool: string, ranges: readonly string[]): string | undefined {
  if (ranges.length === 0) return undefined;
  const lowest = semver.sort(ranges.flatMap((range) => semver.minVersion(range)?.version ?? []));
  const series = [...(TOOLS.get(tool)?.preferred ?? []), ...lowest.map((version) => seriesOf(tool, version))];
  const fitting = ranges.reduce(
    (candidates, range) => {
      const left = candidates.filter((version) => fits(version, range));
      return left.length > 0 ? left : candidates;
    },
    [...new Set([...series, ...lowest])],
  );
  return fitting[0];
}

/** A series stands for its newest release, as that is the one which is installed. */
export function fits(version: string, range: string): boolean {
  return version === LATEST || semver.satisfies(`${version}.999.999`.split(".", 3).join("."), range);
}
