import type { JSX } from "preact";
import { visible } from "../../protocol/plain-text.ts";
import { plural } from "../../protocol/quantities.ts";
import type { ToolUse } from "../../protocol/sessions/request.ts";
import { Notice } from "../ui/states.tsx";
import { FileEdit } from "./file-edit.tsx";
import { partsOf } from "./tool-use.ts";

/** Completes "The agent asks to". */
export function intentOf(use: ToolUse): string {
  const { command, edits } = partsOf(use);
  if (edits) return `change ${plural(edits.length, "file")}`;
  return command === undefined ? `use ${visible(use.tool)}` : "run a command";
}

interface Props {
  readonly use: ToolUse;
  /** The sandbox in which the call has yet to run. */
  readonly pendingIn?: string;
}

/** All that a tool call was given: a command as a command, and an edit as a diff. */
export function ToolInput({ use, pendingIn }: Props): JSX.Element {
  const { command, edits, rest } = partsOf(use);
  const fields = describe(rest) || (command === undefined && !edits ? use.summary : "");
  return (
    <>
      {command !== undefined && <pre class="command">{visible(command)}</pre>}
      {edits?.map((edit, index) => (
        <FileEdit key={index} edit={edit} pendingIn={pendingIn} />
      ))}
      {fields && <pre>{visible(fields)}</pre>}
      {use.truncated && <Notice tone="warn">This is too long to show whole. Its middle is left out.</Notice>}
    </>
  );
}

/** A field a line, with text as it is, since that is hard to read as JSON. */
function describe(input: unknown): string {
  const show = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value, null, 2));
  if (typeof input !== "object") return input === undefined ? "" : show(input);
  const fields = Object.entries(input ?? {}).filter(([, value]) => value !== null);
  return fields.map(([name, value]) => `${name}: ${show(value).replaceAll("\n", "\n  ")}`).join("\n");
}
