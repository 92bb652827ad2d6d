import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { visible } from "../../protocol/plain-text.ts";
import { describeFields, type FileEdit, isShownInPart, type ToolUse } from "../../protocol/sessions/request.ts";
import { Hunks } from "../diff/lines/hunks.tsx";
import { Name } from "../diff/lines/text.tsx";
import { hunksOf } from "../diff/patch/hunks.ts";
import { Notice } from "../ui/states.tsx";

/** All that a tool call was given: a command as a command, and an edit as a diff. */
export function ToolInput(use: ToolUse): JSX.Element {
  const { effect, input, summary } = use;
  const fields = effect ? describeFields(effect.rest) : describeFields(input) || summary;
  return (
    <>
      {effect?.command !== undefined && <pre class="command">{visible(effect.command)}</pre>}
      {effect?.edits?.map((edit, index) => (
        <Edit key={index} {...edit} />
      ))}
      {fields && <pre>{visible(fields)}</pre>}
      {isShownInPart(use) && <Notice tone="warn">This is too long to show whole. A part of it is left out.</Notice>}
    </>
  );
}

function Edit({ path, patch, note = "", excerpt = false }: FileEdit): JSX.Element {
  const hunks = useMemo(() => hunksOf(patch), [patch]);
  return (
    <div class="card file-diff">
      <header>
        <code class="verbatim">
          <Name text={path} />
        </code>{" "}
        <small>{visible(note)}</small>
      </header>
      <Hunks path={path} hunks={hunks} isExcerpt={excerpt} />
    </div>
  );
}
