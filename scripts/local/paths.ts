import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** The checkout, or the installed package, in which these scripts are bundled in `dist/scripts`. */
export const projectRoot: string = resolve(import.meta.dirname, "../..");

/** The folder that has `wrangler.jsonc`: the checkout, or a scaffolded deployment, in which npm runs its scripts. */
export const deploymentRoot: string = existsSync(join(projectRoot, "src")) ? projectRoot : process.cwd();

/** Outside the checkout and the state folder, so that a fresh clone reuses the images. */
export const cacheDir: string = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "paddock");

/** Where `npm start` keeps its sandboxes, and where the command line looks for the server. */
export const localStateDir: string = resolve(deploymentRoot, process.env.PADDOCK_STATE_DIR || ".paddock");
