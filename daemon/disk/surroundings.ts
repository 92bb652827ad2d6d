import type { Bucket } from "./bucket.ts";
import type { Process } from "./processes.ts";

/** All that the disk tool works on. */
export interface Surroundings {
  /** The folders that are saved. */
  readonly roots: readonly string[];
  /** The tool's own folder, on the same file system. */
  readonly stateFolder: string;
  readonly bucket: Bucket;
  /** The processes that may write to the roots, and that a save may hold still. */
  processes(): Process[];
}
