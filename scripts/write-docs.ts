import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { generatedPages } from "./docs/pages.ts";
import { projectRoot } from "./local/paths.ts";

for (const [path, text] of await generatedPages()) await writeFile(join(projectRoot, path), text);
