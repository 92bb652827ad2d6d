import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { Button } from "../ui/button.tsx";
import type { Comments, LineComment } from "./comments.ts";
import type { Margin } from "./lines/lines.tsx";
import { Code, Name } from "./lines/text.tsx";

interface Props {
  readonly comment: LineComment;
  readonly comments: Comments;
  /** It is not under its line, so it says which that is. */
  readonly isAdrift?: boolean;
}

export function CommentBox({ comment, comments: { list, set }, isAdrift }: Props): JSX.Element {
  const { path, side, line, code, text } = comment;
  const field = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    // Only the click that made it hands it the focus: it is also mounted when it scrolls into view.
    if (!text && document.activeElement?.closest("tr")?.nextElementSibling?.contains(field.current))
      field.current?.focus();
  }, []);
  const write = (next: string): void => set(list.map((each) => (each === comment ? { ...each, text: next } : each)));
  return (
    <div class="line-comment">
      {isAdrift && (
        <small class="verbatim">
          <Name text={path} />, line {line}: <Code text={code} />
        </small>
      )}
      <textarea
        ref={field}
        aria-label={`Your comment on ${side} line ${line}`}
        placeholder="What should change here?"
        value={text}
        onInput={(event) => write(event.currentTarget.value)}
      />
      <Button
        kind="quiet"
        icon="cross"
        label="Remove comment"
        onClick={() => set(list.filter((each) => each !== comment))}
      />
    </div>
  );
}

export function marginOf({ id: file, path }: { id: string; path: string }, comments: Comments): Margin {
  const own = comments.list.filter((each) => each.file === file);
  const on = (side: string, line: number | undefined): LineComment[] =>
    own.filter((each) => each.side === side && each.line === line);
  return {
    start(side, { [side]: line = 0, text: code }) {
      if (on(side, line).length === 0) comments.set([...comments.list, { file, path, side, line, code, text: "" }]);
    },
    under: (side, line) =>
      on(side, line[side]).map((each) => <CommentBox key={side} comment={each} comments={comments} />),
  };
}
