import type { ToolReply, ToolRequests } from "../../../src/protocol/daemon/repository.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { rawPath } from "../../../src/protocol/raw-path.ts";
import { Commits } from "./scan/commits.ts";
import { withScratch } from "./scan/scratch.ts";

/** Where GitHub looks, in its order. */
const FOLDERS = [".github/", "", "docs/"];
const NAME = /^pull_request_template(\.(md|markdown|txt))?$/i;

/** From the starting commit, since it is published as it is and the agent may have edited the file. */
export function pullRequestTemplate({
  path,
  base,
}: ToolRequests["pullRequestTemplate"]): Promise<ToolReply<"pullRequestTemplate">> {
  return withScratch(base.length > 40 ? "sha256" : "sha1", async (scratch) => {
    const entries = await new Commits(scratch).entries(rawPath(path), base);
    const files = [...entries].filter(([, { mode }]) => mode.startsWith("100"));
    const templates = FOLDERS.flatMap((folder) =>
      files.filter(([name]) => name.startsWith(folder) && NAME.test(name.slice(folder.length))),
    );
    const [[, content] = []] = await scratch.contents(templates.slice(0, 1));
    return content && content.length <= limits.pullRequestTemplateBytes ? new TextDecoder().decode(content) : null;
  });
}
