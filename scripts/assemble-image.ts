// For a scaffolded deployment. Paddock's image is in no registry, so its Dockerfile and the deployment's are built as one.
import { existsSync } from "node:fs";
import { cp, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { deploymentRoot, projectRoot } from "./local/paths.ts";
import { runScript } from "./local/run-script.ts";
import { SetupError } from "./local/shell.ts";

await runScript(async () => {
  const [context, files] = [join(deploymentRoot, ".image"), join(deploymentRoot, "files")];
  const own = new TextDecoder().decode(await readFile(join(deploymentRoot, "Dockerfile")));
  if (!/^\s*FROM\s+paddock(\s|$)/im.test(own)) {
    throw new SetupError(
      "The Dockerfile needs the line `FROM paddock`. For another base, set BASE_IMAGE in the image's `build_vars` in wrangler.jsonc.",
    );
  }
  await rm(context, { recursive: true, force: true });
  await cp(join(projectRoot, "image"), context, { recursive: true });
  if (existsSync(files)) await cp(files, join(context, "files"), { recursive: true, dereference: true });
  const dockerfile = join(context, "Dockerfile");
  await writeFile(dockerfile, `${await readFile(dockerfile, "utf8")}\n${own}`);
  return 0;
});
