import * as z from "zod";
import {
  ARTIFACTS,
  atMostBytes,
  boundedText,
  nothing,
  page,
  paging,
  systemText,
  timestamp,
  WORKSPACE,
  workspaceFolder,
} from "../fields.ts";
import { limits } from "../limits/index.ts";
import type { Routes } from "../route.ts";

const path = boundedText(limits.pathBytes).describe("Absolute, or relative to `root`.");
const root = z
  .union(
    [z.literal(ARTIFACTS), workspaceFolder],
    `must be ${ARTIFACTS}, or ${WORKSPACE} or a folder under it, with no ".."`,
  )
  .prefault(WORKSPACE)
  .describe("The folder that the call must stay inside.");
const file = { path, root };
const folder = { path: path.default("."), root };

const sha256 = z.string().regex(/^[0-9a-f]{64}$/);
const mode = z.string().regex(/^0?[0-7]{3}$/, 'must be octal text, such as "755"');
const etags = z.string().max(1024).optional();
const flag = z.boolean().default(false);
const filters = z.array(systemText.min(1)).check(atMostBytes(limits.fileFilterBytes, (each) => each.join(" ")));

export const body = z.custom<ReadableStream<Uint8Array> | Uint8Array | ArrayBuffer | string>(
  (value) => typeof value === "string" || [ReadableStream, Uint8Array, ArrayBuffer].some((is) => value instanceof is),
  { error: "must be text, bytes or a ReadableStream of bytes" },
);

const entryType = z.enum(["file", "directory", "symlink", "other"]);

const entryFields = {
  path: z.string().describe("Absolute, with the symlinks that led to it resolved."),
  name: z.string(),
  type: entryType,
  size: z.int().min(0),
  mode,
  modifiedAt: timestamp,
  target: z.string().optional().describe("What a symlink says."),
  unreadable: z.literal(true).optional().describe("A recursive list could not enter this folder."),
};
const fileEntry = z.object(entryFields).meta({ id: "FileEntry" });
export type FileEntry = z.infer<typeof fileEntry>;

const searchMatch = z.object({
  path: z.string(),
  line: z.int().min(1),
  column: z.int().min(1).describe("Of the line's first match, in UTF-16 units."),
  text: z.string().describe("The line, without its ending."),
  cut: z.literal(true).optional().describe("The line is long, and `text` is the part around the match."),
});
export type SearchMatch = z.infer<typeof searchMatch>;

const fileChange = z.discriminatedUnion("type", [
  z.object({ type: z.literal("ready") }).describe("Comes first. Every later change is reported."),
  z.object({ type: z.enum(["created", "modified", "removed"]), path: z.string(), entryType }),
]);
export type FileChange = z.infer<typeof fileChange>;

export const fileRoutes = {
  readFile: {
    method: "GET",
    path: "/files",
    summary: "Read a file, or a range of its bytes or lines",
    reply: "bytes",
    headers: { range: "Range", ifMatch: "If-Match", ifNoneMatch: "If-None-Match", ifRange: "If-Range" },
    input: z
      .strictObject({
        ...file,
        range: z
          .string()
          .regex(/^bytes=(\d+-\d*|-\d+)$/i, 'must be one range, such as "bytes=0-99", "bytes=100-" or "bytes=-100"')
          .max(64)
          .optional(),
        startLine: z.int().min(1).optional().describe("The first line is 1."),
        endLine: z.int().min(1).optional().describe("The last line to include."),
        ifMatch: etags,
        ifNoneMatch: etags,
        ifRange: etags,
      })
      .refine(({ range, startLine, endLine }) => !(range && (startLine || endLine)), "Give bytes or lines, not both.")
      .refine(({ startLine = 1, endLine = startLine }) => startLine <= endLine, "endLine is before startLine."),
    output: nothing,
  },
  writeFile: {
    method: "PUT",
    path: "/files",
    summary: "Write a whole file at once, making its parent folders",
    headers: { ifMatch: "If-Match", ifNoneMatch: "If-None-Match" },
    input: z.strictObject({
      ...file,
      body,
      mode: mode.optional().describe('By default a file keeps its mode, and a new one gets "644".'),
      ifMatch: etags.describe("Write only if the file has this SHA-256."),
      ifNoneMatch: etags.describe("With `*`, write only if there is no such file."),
    }),
    output: z.object({ ...entryFields, sha256 }),
  },
  removeFile: {
    method: "DELETE",
    path: "/files",
    summary: "Remove a file, a symlink or a folder",
    headers: { ifMatch: "If-Match" },
    input: z.strictObject({ ...file, recursive: flag.describe("Needed for a folder with contents."), ifMatch: etags }),
    output: nothing,
  },
  statFile: {
    method: "GET",
    path: "/files/stat",
    summary: "Describe a file, a folder or a symlink",
    input: z.strictObject({
      ...folder,
      hash: flag.describe("Also give a file's SHA-256."),
      follow: flag.describe("Describe what a symlink leads to, and not the link."),
    }),
    output: z.object({ ...entryFields, sha256: sha256.optional() }),
  },
  listFiles: {
    method: "GET",
    path: "/files/list",
    summary: "List a folder, in order of name",
    input: z.strictObject({
      ...folder,
      recursive: flag,
      foldersFirst: flag.describe("List a folder's subfolders before its other entries."),
      exclude: filters.default([]).describe("Names of folders not to look inside."),
      ...paging,
    }),
    output: page(fileEntry),
  },
  makeFolder: {
    method: "POST",
    path: "/files/mkdir",
    summary: "Make a folder and its parents, unless they exist",
    input: z.strictObject(file),
    output: fileEntry,
  },
  moveFile: {
    method: "POST",
    path: "/files/move",
    summary: "Move a file, a symlink or a folder",
    input: z.strictObject({ from: path, to: path, root, overwrite: flag }),
    output: fileEntry,
  },
  searchFiles: {
    method: "GET",
    path: "/files/search",
    summary: "Find the lines that match a pattern",
    input: z.strictObject({
      ...folder,
      pattern: systemText.min(1).check(atMostBytes(limits.searchPatternBytes, String)),
      regex: flag.describe("Read the pattern as a regular expression, in ripgrep's syntax."),
      ignoreCase: flag,
      glob: filters.default([]).describe("Only files that match. A leading ! excludes."),
      includeIgnored: flag.describe("Also search what .gitignore names."),
      maxMatches: z.int().min(1).max(limits.searchMatches).default(limits.defaultSearchMatches),
      timeoutMs: z.int().min(1).max(limits.searchMs).default(limits.defaultSearchMs),
    }),
    output: z.object({
      items: z.array(searchMatch),
      truncated: z.boolean().describe("There may be more matches than these."),
      reason: z.enum(["max_matches", "timed_out", "unreadable"]).optional().describe("Why it is truncated."),
    }),
  },
  watchFiles: {
    method: "GET",
    path: "/files/watch",
    summary: "Follow the changes in a folder",
    reply: "events",
    input: z.strictObject({
      ...folder,
      recursive: z.boolean().default(true),
      exclude: filters.default([".git", "node_modules"]).describe("Names of folders not to look inside."),
    }),
    output: fileChange,
  },
  downloadFolder: {
    method: "GET",
    path: "/files/archive",
    summary: "Download a folder's contents as a tar stream",
    reply: "bytes",
    input: z.strictObject(folder),
    output: nothing,
  },
  uploadFolder: {
    method: "PUT",
    path: "/files/archive",
    summary: "Unpack a tar stream into a folder",
    input: z.strictObject({ ...folder, body }),
    output: z.object({ entries: z.int().min(0), bytes: z.int().min(0) }),
  },
} as const satisfies Routes;
