import type { Additions, EnvironmentSettings } from "./environment.ts";
import { mergeTools } from "./resolve.ts";

export function hasAdditions({ packages, tools }: Additions): boolean {
  return packages.length + Object.keys(tools).length > 0;
}

/** Such as `jq` and `go 1.23`. */
export function namesOf({ packages, tools }: Additions): string[] {
  return [
    ...packages,
    ...Object.entries(tools).map(([name, version]) => (version === "latest" ? name : `${name} ${version}`)),
  ];
}

export function joinAdditions(earlier: Additions, later: Additions): Additions {
  return { packages: joinPackages(earlier.packages, later.packages), tools: mergeTools(earlier.tools, later.tools) };
}

/** A later `name=version` takes the place of an earlier one. */
export function joinPackages(...lists: readonly (readonly string[])[]): string[] {
  return [...new Map(lists.flat().map((each) => [each.split("=")[0], each])).values()];
}

/** The fields of `paddock.json` that must change for it to bring the additions, as JSON. */
export function suggestedFields(file: EnvironmentSettings, { packages, tools }: Additions): string {
  const fields = {
    ...(packages.length > 0 && { packages: joinPackages(file.packages ?? [], packages) }),
    ...(Object.keys(tools).length > 0 && { tools: mergeTools(file.tools, tools) }),
  };
  return JSON.stringify(fields, null, 2);
}
