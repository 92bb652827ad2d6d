import type { ToolReply, ToolRequests } from "../../../src/protocol/daemon/repository.ts";
import { ENVIRONMENT_FILE } from "../../../src/protocol/environment/environment.ts";
import { limits } from "../../../src/protocol/limits/index.ts";
import { decodeText } from "../../../src/protocol/text.ts";
import { detect } from "../../../src/toolchains/detect.ts";
import { filesOnDisk } from "../../../src/toolchains/on-disk.ts";
import { Git } from "./git.ts";

type Reply = ToolReply<"readEnvironment">;

/** What a checkout asks for. The Worker parses `paddock.json`, as it must validate that anyway. */
export async function readEnvironment({ path, base, trusted }: ToolRequests["readEnvironment"]): Promise<Reply> {
  const { tools, exact, unreadable, incidental } = detect(filesOnDisk(path));
  const detected = { tools, exact, unreadable, incidental };
  return { detected, ...(base && trusted && (await fileAt(new Git(path), base))) };
}

async function fileAt(git: Git, commit: string): Promise<Reply> {
  const entries = (await git.list(["ls-tree", "-z", "--long", commit])).map((each) => each.split(/\s+/));
  const [mode, , id = "", size] =
    entries.findLast((entry) => entry.slice(4).join(" ").toLowerCase() === ENVIRONMENT_FILE) ?? [];
  if (mode === undefined) return {};
  if (!mode.startsWith("100"))
    return { file: "", problem: `${ENVIRONMENT_FILE} must be a file, not a link or a folder.` };
  if (Number(size) > limits.environmentBytes)
    return { file: "", problem: `${ENVIRONMENT_FILE} is over the limit of ${limits.environmentBytes} bytes.` };
  const bytes = await git.with({ encoding: "latin1" }).run(["cat-file", "blob", id]);
  return { file: decodeText(Buffer.from(bytes, "latin1")) };
}
