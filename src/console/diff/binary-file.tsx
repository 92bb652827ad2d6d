import { structuredPatch } from "diff";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { DiffFile } from "../../protocol/api/diff-files.ts";
import { KIB } from "../../protocol/limits/units.ts";
import { useRead } from "../state/query.ts";
import { Button } from "../ui/button.tsx";
import { Loaded } from "../ui/states.tsx";
import { Images, isImage } from "./images.tsx";
import { Hunks } from "./lines/hunks.tsx";
import { type Hunk, textOf } from "./patch/hunks.ts";
import { type DiffSource, readBinarySides } from "./source.ts";

const TEXT_BYTES = 256 * KIB;
const TEXT_LINES = 3000;
const COMPARE_MS = 1000;

/** One NUL byte makes source code binary to git, so a binary file can be read as text too. */
export function BinaryFile({ source, file }: { source: DiffSource; file: DiffFile }): JSX.Element {
  const [isText, showAsText] = useState(false);
  const text = useRead(["diff text", file.id], () => readAsText(source, file), {
    enabled: isText,
    staleTime: "static",
  });
  if (file.truncated) return <small>This binary file is too large to show.</small>;
  if (!isText) {
    return (
      <>
        {isImage(file.path) && <Images source={source} file={file} />}
        <small>
          <Button kind="quiet" onClick={() => showAsText(true)}>
            Show its bytes as text
          </Button>
        </small>
      </>
    );
  }
  return (
    <Loaded query={text}>
      {(hunks) =>
        hunks ? (
          <Hunks path={file.path} hunks={hunks} isExcerpt={false} />
        ) : (
          <small>It is too large to show as text.</small>
        )
      }
    </Loaded>
  );
}

async function readAsText(source: DiffSource, file: DiffFile): Promise<Hunk[] | null> {
  const sides = await readBinarySides(source, file);
  const [before = new Uint8Array(), after = new Uint8Array()] = await Promise.all([sides.before, sides.after]);
  if (Math.max(before.length, after.length) > TEXT_BYTES) return null;
  const hunks = structuredPatch("", "", textOf(before), textOf(after), "", "", { timeout: COMPARE_MS })?.hunks;
  return hunks && hunks.flatMap(({ lines }) => lines).length <= TEXT_LINES ? hunks : null;
}
