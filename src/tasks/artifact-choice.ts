import { limits } from "../protocol/limits/index.ts";
import { plural, size } from "../protocol/quantities.ts";
import { type Artifact, artifactPath } from "../protocol/tasks/artifacts.ts";

export interface DatedArtifact extends Artifact {
  readonly modifiedAt: string;
}

/** Of the files that are there now and those that were kept earlier, the newest that fit the limits, in order of path. */
export function chooseArtifacts(
  found: readonly DatedArtifact[],
  earlier: readonly DatedArtifact[],
): { chosen: DatedArtifact[]; leftOut: number } {
  const all = [...new Map([...earlier, ...found].map((each) => [each.path, each])).values()];
  const chosen: DatedArtifact[] = [];
  let bytes = 0;
  for (const each of all.sort((a, b) => Date.parse(b.modifiedAt) - Date.parse(a.modifiedAt))) {
    const fits = each.size <= limits.artifactBytes && bytes + each.size <= limits.artifactsBytes;
    // A file may since have become a folder, or the reverse, and no disk could hold both.
    const clashes = ({ path }: Artifact): boolean =>
      path.startsWith(`${each.path}/`) || each.path.startsWith(`${path}/`);
    if (!fits || chosen.length === limits.artifacts) continue;
    if (!artifactPath.safeParse(each.path).success || chosen.some(clashes)) continue;
    chosen.push(each);
    bytes += each.size;
  }
  return { chosen: chosen.sort((a, b) => (a.path < b.path ? -1 : 1)), leftOut: all.length - chosen.length };
}

export function describeLeftOut(count: number, hasMore: boolean): string {
  const bounds = `${limits.artifacts} files, of ${size(limits.artifactBytes)} each and ${size(limits.artifactsBytes)} in all`;
  const which = hasMore ? "Some files were" : `${plural(count, "file")} ${count === 1 ? "was" : "were"}`;
  return `${which} not kept. A try keeps its newest ${bounds}, if they can be read and have plain names.`;
}
