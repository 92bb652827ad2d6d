import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { KIB } from "../../protocol/limits/units.ts";
import { size } from "../../protocol/quantities.ts";
import { Badge } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { Checkbox } from "../ui/fields.tsx";
import { Icon } from "../ui/icon.tsx";
import { BinaryFile } from "./binary-file.tsx";
import { factsOf, isEdit } from "./facts.ts";
import { type FileProps, FileText, UNREAD } from "./file-text.tsx";
import { Name } from "./lines/text.tsx";
import { Tally } from "./tally.tsx";
import { useNearness } from "./viewport.ts";

/** A text diff past either of these waits for a click. */
const LARGE_BYTES = 128 * KIB;
const LARGE_LINES = 1000;
const HEADER_HEIGHT = 39;
const LINE_HEIGHT = 20;

interface Props extends FileProps {
  readonly isViewed: boolean;
  mark(id: string, isViewed: boolean): void;
}

/** Far from the screen it is an empty box of the right height, so a diff of thousands of files stays light. */
export function FileCard({ isViewed, mark, ...props }: Props): JSX.Element {
  const { file } = props;
  const card = useRef<HTMLElement>(null);
  const { isNear, height } = useNearness(card);
  const [isChosenOpen, chooseOpen] = useState<boolean>();
  const [isAskedFor, askFor] = useState(false);
  const [reading, setReading] = useState(UNREAD);
  const isOpen = isChosenOpen ?? !isViewed;
  const lines = (file.additions ?? 0) + (file.deletions ?? 0);
  const isLarge = file.bytes > LARGE_BYTES || lines > LARGE_LINES;
  const expected = height ?? HEADER_HEIGHT + (isOpen ? LINE_HEIGHT * (isLarge ? 3 : lines + 2) : 0);

  function setOpen(open: boolean | undefined): void {
    // Else folding a file that is scrolled halfway would leave the reader somewhere in the next.
    if (!open) requestAnimationFrame(() => card.current?.scrollIntoView({ block: "nearest" }));
    chooseOpen(open);
  }

  function body(): JSX.Element {
    if (file.additions === null) return <BinaryFile {...props} />;
    if (lines === 0) return <small>{isEdit(file) ? "Its content is the same." : "An empty file."}</small>;
    if (isLarge && !isAskedFor) {
      return (
        <small>
          This diff is large ({size(file.bytes)}){file.truncated && ", so only its start can be shown"}.{" "}
          <Button onClick={() => askFor(true)}>Show it</Button>
        </small>
      );
    }
    return <FileText {...props} {...{ reading, setReading }} height={expected - HEADER_HEIGHT} />;
  }

  const title = (
    <code class="grow">
      {file.from && (
        <>
          <Name text={file.from} /> →{" "}
        </>
      )}
      <Name text={file.path} />
    </code>
  );
  return (
    <section
      ref={card}
      class={`card file-diff ${isNear ? "" : "far"}`}
      aria-label={file.path}
      style={{ height: isNear ? "" : `${expected}px` }}
    >
      {isNear ? (
        <header>
          <button type="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
            <Icon name="chevron" />
            {title}
          </button>
          {factsOf(file).map(({ text, tone }) => (
            <Badge key={text} tone={tone}>
              {text}
            </Badge>
          ))}
          <Tally {...file} />
          <Checkbox
            label="Viewed"
            checked={isViewed}
            onChange={() => {
              mark(file.id, !isViewed);
              setOpen(isViewed || undefined);
            }}
          />
        </header>
      ) : (
        <header>{title}</header>
      )}
      {isNear && isOpen && body()}
    </section>
  );
}
