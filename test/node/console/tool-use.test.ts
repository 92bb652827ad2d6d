import { expect, test } from "vitest";
import { partsOf } from "../../../src/console/conversation/tool-use.ts";

const patch = "@@ -1 +1 @@\n-a\n+b\n";
const change = (kind, diff) => ({ changes: [{ path: "/a", kind, diff }] });

test.each([
  ["Bash", { command: "ls", run_in_background: true }, { command: "ls", rest: { run_in_background: true } }],
  ["Write", { file_path: "/a", content: "b", mode: 7 }, { edits: [{ path: "/a", after: "b" }], rest: { mode: 7 } }],
  [
    "Edit",
    { file_path: "/a", old_string: "a", new_string: "b", replace_all: true },
    { edits: [{ path: "/a", before: "a", after: "b", note: "Everywhere that this text occurs" }], rest: {} },
  ],
  [
    "apply_patch",
    change({ type: "delete" }, "a\n"),
    { edits: [{ path: "/a", before: "a\n", after: "", note: "Deletes the file" }], rest: {} },
  ],
  [
    "apply_patch",
    change({ type: "update", move_path: "/b" }, `${patch}\n\nMoved to: /b`),
    { edits: [{ path: "/a", patch, note: "Moves the file to /b" }], rest: {} },
  ],
])("%s is taken apart, and no field is left unshown", (tool, input, parts) => {
  expect(partsOf({ tool, input })).toEqual(parts);
});

test.each([
  ["mcp__shop__order", { command: "ls" }],
  ["apply_patch", change({ type: "chmod" }, "")],
  ["Write", '{"file_path": "/a", [… cut …]'],
])("%s with an input of no known form is shown as it is", (tool, input) => {
  expect(partsOf({ tool, input })).toEqual({ rest: input });
});
