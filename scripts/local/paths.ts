import { homedir } from "node:os";
import { join, resolve } from "node:path";

export const projectRoot: string = resolve(import.meta.dirname, "../..");

/** Outside the checkout and the state folder, so that a fresh clone reuses the images. */
export const cacheDir: string = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "paddock");

/** Where `npm start` keeps its sandboxes, and where the checkout's `./paddock` looks for the server. */
export const localStateDir: string = resolve(projectRoot, process.env.PADDOCK_STATE_DIR || ".paddock");
