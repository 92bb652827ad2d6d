import * as z from "zod";
import { repositoryRoutes } from "../api/repository.ts";
import { objectId, ref } from "../git-fields.ts";

/** How files that were uploaded become a checkout. */
export const uploadedFolder = repositoryRoutes.registerCheckout.input.pick({ install: true, ignore: true }).extend({
  branch: ref.default("main").describe("The branch on which the files are committed."),
  head: objectId.optional().describe("That commit's parent, if its history was uploaded to `.git`."),
  autocrlf: z.boolean().default(false).describe("The files were checked out with git's `core.autocrlf`."),
});
export type UploadedFolder = z.output<typeof uploadedFolder>;
