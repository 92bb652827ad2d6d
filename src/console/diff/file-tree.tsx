import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { DiffFile } from "../../protocol/api/diff-files.ts";
import { Icon } from "../ui/icon.tsx";
import { Name } from "./lines/text.tsx";

const LETTERS = { added: "A", modified: "M", deleted: "D", renamed: "R" };

interface Props {
  readonly files: readonly DiffFile[];
  readonly viewed: ReadonlySet<string>;
  readonly chosen: string | undefined;
  onChoose(path: string): void;
}

export function FileTree({ files, viewed, chosen, onChoose }: Props): JSX.Element {
  const [filter, setFilter] = useState("");

  /** The entries of the folder whose path is the first `depth` characters of these files'. */
  function entries(within: readonly DiffFile[], depth: number): JSX.Element[] {
    const groups = Map.groupBy(within, (file) => file.path.slice(depth, file.path.indexOf("/", depth) + 1) || file);
    return Array.from(groups, ([key, group]) => {
      if (typeof key !== "string") return leaf(key, depth);
      const folder = sharedFolder(group);
      return (
        <details key={key} open>
          <summary>
            <Name text={folder.slice(depth, -1)} />
          </summary>
          {entries(group, folder.length)}
        </details>
      );
    });
  }

  const leaf = ({ id, path, change }: DiffFile, depth: number): JSX.Element => (
    <button key={id} type="button" aria-current={path === chosen} onClick={() => onChoose(path)}>
      <abbr class={change} title={change}>
        {LETTERS[change]}
      </abbr>
      <span class="grow">
        <Name text={path.slice(depth)} />
      </span>
      {viewed.has(id) && <Icon name="check" />}
    </button>
  );

  const matching = files.filter(({ path }) => path.toLowerCase().includes(filter.trim().toLowerCase()));
  return (
    <nav class="file-tree" aria-label="Changed files">
      <input
        type="search"
        aria-label="Filter files"
        placeholder="Filter files"
        onInput={(event) => setFilter(event.currentTarget.value)}
      />
      {matching.length > 0 ? entries(matching, 0) : <small>No file matches.</small>}
    </nav>
  );
}

/** The deepest folder that holds them all, with its slash. So a chain of folders takes one row. */
function sharedFolder(files: readonly DiffFile[]): string {
  let folder = files[0]?.path ?? "";
  do folder = folder.slice(0, folder.lastIndexOf("/", folder.length - 2) + 1);
  while (folder.length > 1 && !files.every(({ path }) => path.startsWith(folder)));
  return folder;
}
