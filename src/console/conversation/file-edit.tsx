import { parsePatch, type StructuredPatchHunk, structuredPatch } from "diff";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { leadingText } from "../../protocol/leading-text.ts";
import { limits } from "../../protocol/limits/index.ts";
import { visible } from "../../protocol/plain-text.ts";
import { Hunks } from "../diff/lines/hunks.tsx";
import { Name } from "../diff/lines/text.tsx";
import { signedIn } from "../state/account.ts";
import { isMissing } from "../state/connection.ts";
import { useRead } from "../state/query.ts";
import type { Edit } from "./tool-use.ts";

const COMPARE_MS = 200;

/** One file's part in a tool call. A write that has yet to happen is compared with the file that it would replace. */
export function FileEdit({ edit, pendingIn = "" }: { edit: Edit; pendingIn?: string | undefined }): JSX.Element {
  const { path } = edit;
  const isWrite = "before" in edit && edit.before === undefined;
  const read = async (): Promise<string | null> => {
    const file = await signedIn().paddock.sandbox(pendingIn).readFile({ path });
    const { text, truncated } = await leadingText(file, limits.consoleTextBytes);
    return truncated ? null : text;
  };
  const current = useRead([pendingIn, "workspace", "replaced", path], read, { enabled: isWrite && pendingIn !== "" });
  const replaced = isWrite && !current.error ? (current.data ?? undefined) : undefined;
  const hunks = useMemo(() => hunksOf(edit, replaced), [JSON.stringify(edit), replaced]);
  const writeNote = isMissing(current.error) ? "A new file" : "Replaces all that the file holds";
  return (
    <div class="card file-diff">
      <header>
        <code class="verbatim">
          <Name text={path} />
        </code>{" "}
        <small>{visible(isWrite ? writeNote : (edit.note ?? ""))}</small>
      </header>
      {hunks ? (
        <Hunks path={path} hunks={hunks} isExcerpt={!(isWrite || "patch" in edit)} />
      ) : (
        <pre>{visible("patch" in edit ? edit.patch : `${edit.before ?? ""}\n→\n${edit.after}`)}</pre>
      )}
    </div>
  );
}

/** Undefined for what cannot be shown as a diff, and is shown as it is. */
function hunksOf(edit: Edit, replaced: string | undefined): StructuredPatchHunk[] | undefined {
  if (!("patch" in edit)) {
    const isExcerpt = edit.before !== undefined;
    const [before, after] = [edit.before ?? replaced ?? "", edit.after];
    const hunks = structuredPatch("", "", before, after, "", "", { timeout: COMPARE_MS })?.hunks;
    // An excerpt that ends within a line says nothing of how its file ends.
    return hunks?.map((hunk) => ({ ...hunk, lines: hunk.lines.filter((line) => !(isExcerpt && line[0] === "\\")) }));
  }
  try {
    const hunks = parsePatch(edit.patch).flatMap((file) => file.hunks);
    return hunks.length > 0 ? hunks : undefined;
  } catch (error) {
    console.warn("This patch is shown as it is.", error);
    return undefined;
  }
}
