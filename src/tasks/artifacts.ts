import type { SandboxClient } from "../client/client.ts";
import { unlessMissing } from "../objects/calls.ts";
import { type ErrorCode, PaddockError } from "../protocol/errors.ts";
import { ARTIFACTS } from "../protocol/fields.ts";
import { sha256Hex } from "../protocol/ids.ts";
import { limits } from "../protocol/limits/index.ts";
import type { ArtifactList } from "../protocol/tasks/artifacts.ts";
import { chooseArtifacts, type DatedArtifact, describeLeftOut } from "./artifact-choice.ts";
import type { FileName } from "./files.ts";
import type { TaskServices } from "./services.ts";

/** The agent can cause these, by deleting or locking a file or the folder. They leave a file out, and fail no task. */
const UNREADABLE: readonly (ErrorCode | undefined)[] = [
  "not_found",
  "permission_denied",
  "path_escape",
  "invalid_path",
  "is_a_directory",
  "range_not_satisfiable",
  "unsupported",
];

/** Copies to R2 what is new in a try's `/artifacts`. What was kept earlier stays, since a new sandbox does not have it. */
export async function keepArtifacts(services: TaskServices, index: number, sandbox: SandboxClient): Promise<void> {
  const { records, files, emit } = services;
  const query = { root: ARTIFACTS, recursive: true, limit: limits.pageItems };
  const listing = await unlessUnreadable(sandbox.listFiles(query));
  const found = (listing?.items ?? [])
    .filter(({ type }) => type === "file")
    .map(({ path, size, modifiedAt }) => ({ path: path.slice(ARTIFACTS.length + 1), size, modifiedAt }));
  const hasMore = !listing || listing.cursor !== undefined;
  const earlier = records.note("artifacts", String(index))?.items ?? [];
  if (found.length === 0 && !hasMore) return;

  const { chosen, leftOut } = chooseArtifacts(found, earlier);
  const items: DatedArtifact[] = [];
  for (const each of chosen) {
    const isKept = earlier.some((old) => JSON.stringify(old) === JSON.stringify(each));
    if (isKept || (await copy(services, index, sandbox, each))) items.push(each);
  }
  const missing = leftOut + chosen.length - items.length;
  const note = missing > 0 || hasMore ? describeLeftOut(missing, hasMore) : undefined;
  records.setNote("artifacts", String(index), { items, leftOut: note });
  emit({ type: "task.updated" });
  const dropped = earlier.filter(({ path }) => !items.some((each) => each.path === path));
  await files.delete(await Promise.all(dropped.map(({ path }) => nameOf(index, path))));
}

export function listArtifacts({ records }: Pick<TaskServices, "records">, index: number): ArtifactList {
  const { items = [], leftOut } = records.note("artifacts", String(index)) ?? {};
  return { items: items.map(({ path, size }) => ({ path, size })), leftOut };
}

export async function readArtifact(services: TaskServices, index: number, path: string): Promise<R2ObjectBody> {
  const isListed = listArtifacts(services, index).items.some((each) => each.path === path);
  const object = isListed ? await unlessMissing(services.files.get(await nameOf(index, path))) : undefined;
  if (!object) throw new PaddockError("not_found", `This try has no artifact ${JSON.stringify(path)}.`);
  return object;
}

/** False if the file is gone, or has another size than the one that the limits were held to. */
async function copy(
  { files }: TaskServices,
  index: number,
  sandbox: SandboxClient,
  { path, size }: DatedArtifact,
): Promise<boolean> {
  // A log that a server still writes to is kept as far as it was listed.
  const range = size > 0 ? `bytes=0-${size - 1}` : undefined;
  const file = await unlessUnreadable(sandbox.readFile({ root: ARTIFACTS, path: `./${path}`, range }));
  if (file?.headers.get("content-length") !== String(size)) {
    await file?.body?.cancel();
    return false;
  }
  await files.put(await nameOf(index, path), size > 0 ? file.body : "");
  return true;
}

async function nameOf(index: number, path: string): Promise<FileName> {
  return `artifacts.${index}.${await sha256Hex(path)}.artifact`;
}

function unlessUnreadable<T>(call: Promise<T>): Promise<T | undefined> {
  return call.catch((error: unknown) => {
    if (UNREADABLE.includes(PaddockError.from(error)?.code)) return undefined;
    throw error;
  });
}
