import { PaddockError } from "../../protocol/errors.ts";
import { pathText, type RawPath } from "../../protocol/raw-path.ts";
import { attributeOf } from "../folder/attributes.ts";
import { git, readBlobs } from "../folder/git.ts";
import { listed } from "../output/format.ts";

/** A file that is to be stored in Git LFS. */
export interface LfsFile {
  readonly path: string;
  /** The object that its pointer names. There is none if the file was not turned into a pointer. */
  readonly oid: string | undefined;
}

const POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\n(?:ext-.*\n)*oid sha256:([\da-f]{64})\nsize \d+\n$/;
const POINTER_BYTES = 1024;

/** Those of `files` that belong in Git LFS, by the `.gitattributes` in the index that `env` names. */
export async function lfsFilesIn(
  top: string,
  files: { path: RawPath; id: string }[],
  env: Record<string, string>,
): Promise<LfsFile[]> {
  const paths = files.map(({ path }) => path);
  const filters = await attributeOf(top, "filter", paths, { env, cached: true });
  const tracked = files.filter((_, index) => filters[index] === "lfs");
  const ids = tracked.map(({ id }) => id);
  const blobs = await readBlobs(top, ids);
  // Git LFS stores an empty file as it is.
  return tracked
    .filter(({ id }) => blobs.get(id)?.length)
    .map(({ path, id }) => ({
      path: pathText(path),
      oid: POINTER.exec(blobs.get(id)?.toString("latin1", 0, POINTER_BYTES) ?? "")?.[1],
    }));
}

/** Uploads the objects before their pointers are pushed. Git LFS's own hook would, but a hook manager may have replaced it. */
export async function pushLfsFiles(top: string, files: LfsFile[]): Promise<void> {
  const unconverted = files.filter(({ oid }) => !oid).map(({ path }) => path);
  if (unconverted.length > 0) {
    const cause = `Nothing was pushed, since your git does not put ${listed(unconverted)} in Git LFS, as .gitattributes asks.`;
    const advice = "Run `git lfs install`. If the agent changed .gitattributes, apply its changes first.";
    throw new PaddockError("unsupported", `${cause} ${advice}`);
  }
  const oids = files.flatMap(({ oid }) => oid ?? []);
  if (oids.length > 0) await git(top, ["lfs", "push", "--object-id", "origin", ...oids]);
}
