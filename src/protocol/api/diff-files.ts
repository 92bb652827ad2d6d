import * as z from "zod";

export const changedFile = z.object({
  path: z.string(),
  change: z.enum(["added", "modified", "deleted", "renamed"]),
  from: z.string().optional().describe("The old path of a renamed file."),
  additions: z.int().nullable().describe("Lines. Null for a binary file."),
  deletions: z.int().nullable(),
});
export type ChangedFile = z.infer<typeof changedFile>;

const fileId = z.string().regex(/^[0-9a-f]{32}$/, "must be the id of a file in the diff's list");

const diffFile = changedFile
  .extend({
    id: fileId.describe("Changes whenever the file's part of the patch does."),
    oldMode: z
      .string()
      .optional()
      .describe("As git has it: 100644, 100755, 120000 for a link, 160000 for a submodule."),
    newMode: z.string().optional(),
    bytes: z.int().describe("The size of its part of the patch."),
    truncated: z.boolean().describe("Its part is too large, so reading it gives only the start."),
  })
  .meta({ id: "DiffFile" });
export type DiffFile = z.infer<typeof diffFile>;

export const diffFileList = z.object({
  files: z.array(diffFile),
  truncated: z.boolean().describe("The patch has more files than these."),
});
export type DiffFileList = z.infer<typeof diffFileList>;

export const diffFileRequest = z.strictObject({
  file: fileId,
  original: z.boolean().optional().describe("Instead, a patch that creates the file as it was before."),
});
export type DiffFileRequest = z.output<typeof diffFileRequest>;
