import type { ComponentChildren, JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { plural } from "../../protocol/quantities.ts";
import { useParam } from "../state/route.ts";
import { Button } from "../ui/button.tsx";
import { Icon } from "../ui/icon.tsx";
import { Empty, Notice } from "../ui/states.tsx";
import { CommentBox } from "./comment-box.tsx";
import type { Comments } from "./comments.ts";
import { FileCard } from "./file-card.tsx";
import { FileTree } from "./file-tree.tsx";
import { useKept } from "./kept.ts";
import type { DiffSource } from "./source.ts";
import { Tally } from "./tally.tsx";
import { holdInView, useWidth } from "./viewport.ts";

/** The widths from which there is room for two columns of code, and for the tree beside the code. */
const SPLIT_WIDTH = 600;
const TREE_WIDTH = 860;

export interface ViewProps {
  readonly source: DiffSource;
  /** If given, a click on a line's number starts a comment. */
  readonly comments?: Comments | undefined;
  /** Controls that stay in view however far the diff is scrolled. */
  readonly actions?: ComponentChildren;
}

export function View({ source, comments, actions }: ViewProps): JSX.Element {
  const { files, truncated, name } = source;
  const root = useRef<HTMLDivElement>(null);
  const width = useWidth(root);
  const [[chosenLayout], keepLayout] = useKept("diff layout");
  const layout = chosenLayout === "split" && width >= SPLIT_WIDTH ? "split" : "unified";
  const [isTreeChosen, chooseTree] = useState<boolean>();
  const isWide = width >= TREE_WIDTH;
  const hasTree = isTreeChosen ?? (isWide && files.length > 1);

  const ids = new Set(files.map(({ id }) => id));
  const [marks, keepMarks] = useKept(`viewed.${name}`);
  const viewed = new Set(marks.filter((id) => ids.has(id)));
  const mark = (id: string, isViewed: boolean): void =>
    keepMarks(isViewed ? [...viewed, id] : [...viewed].filter((each) => each !== id));

  const [chosen, choose] = useParam("diff");
  const [jumps, setJumps] = useState(0);
  useEffect(() => {
    const card = root.current?.querySelector(".diff-files")?.children[files.findIndex(({ path }) => path === chosen)];
    return card && holdInView(card);
  }, [chosen, jumps]);
  function jumpTo(path: string): void {
    choose(path, { replace: true });
    setJumps((count) => count + 1);
    if (!isWide) chooseTree(undefined);
  }

  const total = (field: "additions" | "deletions"): number => files.reduce((sum, file) => sum + (file[field] ?? 0), 0);
  const adrift = comments?.list.filter(({ file }) => !ids.has(file)) ?? [];
  // Not made again for each key that is typed into a comment.
  const tree = useMemo(
    () => hasTree && <FileTree files={files} viewed={viewed} chosen={chosen} onChoose={jumpTo} />,
    [hasTree, isWide, files, marks, chosen],
  );
  return (
    <div ref={root} class="diff">
      {(files.length > 0 || actions) && (
        <div class="diff-bar">
          <button type="button" class="button quiet" aria-expanded={hasTree} onClick={() => chooseTree(!hasTree)}>
            <Icon name="folder" />
            {plural(files.length, "file")} changed
          </button>
          <Tally additions={total("additions")} deletions={total("deletions")} />
          <small class="grow clip">{viewed.size > 0 && `${viewed.size} viewed`}</small>
          {width >= SPLIT_WIDTH && (
            <Button kind="quiet" onClick={() => keepLayout([layout === "split" ? "unified" : "split"])}>
              {layout === "split" ? "Unified view" : "Split view"}
            </Button>
          )}
          {actions}
          {!isWide && tree}
        </div>
      )}
      {truncated && <Notice tone="warn">More files have changed than can be listed. The patch has all of them.</Notice>}
      {comments && adrift.length > 0 && (
        <div class="stack">
          <small>These comments are on files that have changed since.</small>
          {adrift.map((comment, index) => (
            <CommentBox key={index} comment={comment} comments={comments} isAdrift />
          ))}
        </div>
      )}
      {files.length === 0 && (
        <Empty icon="diff" title="Nothing has changed yet">
          The diff appears here as the agent works.
        </Empty>
      )}
      <div class="diff-columns">
        {isWide && tree}
        <div class="diff-files">
          {files.map((file) => (
            <FileCard key={file.id} {...{ source, file, layout, comments, mark }} isViewed={viewed.has(file.id)} />
          ))}
        </div>
      </div>
    </div>
  );
}
