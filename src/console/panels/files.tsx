import { Fragment, type JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { FileEntry } from "../../protocol/api/files.ts";
import { WORKSPACE } from "../../protocol/fields.ts";
import { leadingText } from "../../protocol/leading-text.ts";
import { limits } from "../../protocol/limits/index.ts";
import { visible } from "../../protocol/plain-text.ts";
import { size } from "../../protocol/quantities.ts";
import { useSandbox } from "../sandbox/context.ts";
import { POLLED, refresh, useList, useRead } from "../state/query.ts";
import { useParam } from "../state/route.ts";
import { Button } from "../ui/button.tsx";
import { Download } from "../ui/download.tsx";
import { Icon } from "../ui/icon.tsx";
import { Rows } from "../ui/rows.tsx";
import { Empty, Loaded, Notice } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";

export function Files(): JSX.Element {
  const { sandbox, record } = useSandbox();
  const [path = WORKSPACE, setPath] = useParam("path");
  // No event tells of a change from a terminal, a process or the API.
  const entry = useRead([record.id, "workspace", "stat", path], () => sandbox.statFile({ path, follow: true }), POLLED);
  const trail = useRef<HTMLElement>(null);
  const names = path.split("/").filter(Boolean);
  function open(next: string): void {
    setPath(next);
    // What had the focus is about to go.
    trail.current?.focus();
  }
  const isFolder = entry.data?.type === "directory";
  return (
    <>
      <div class="toolbar">
        <nav class="trail row wrap grow" aria-label="Path" ref={trail} tabIndex={-1}>
          {names.slice(0, -1).map((name, depth) => (
            <Fragment key={depth}>
              <Button kind="quiet" onClick={() => open(`/${names.slice(0, depth + 1).join("/")}`)}>
                {name}
              </Button>
              /
            </Fragment>
          ))}
          <b class="verbatim">{names.at(-1)}</b>
        </nav>
        {entry.data && (
          <Download
            text="Download"
            name={`${names.at(-1)}${isFolder ? ".tar" : ""}`}
            read={() => (isFolder ? sandbox.downloadFolder({ path }) : sandbox.readFile({ path }))}
          />
        )}
      </div>
      <Loaded key={path} query={entry}>
        {(stat) => (isFolder ? <Folder path={path} open={open} /> : <Contents path={path} stat={stat} />)}
      </Loaded>
    </>
  );
}

const ICONS = { directory: "folder", symlink: "link", file: "file", other: "file" } as const;

function Folder({ path, open }: { path: string; open: (path: string) => void }): JSX.Element {
  const { sandbox, record } = useSandbox();
  const entries = useList(
    [record.id, "workspace", "folder", path],
    (paging) => sandbox.listFiles({ path, foldersFirst: true, ...paging }),
    POLLED,
  );
  // An entry's own path has its symlinks resolved, and the way back up should be the way that the user came.
  const nameOf = (entry: FileEntry): string => entry.path.slice(entry.path.lastIndexOf("/") + 1);
  return (
    <Rows query={entries} label="Files" class="dense" empty={<Empty icon="folder" title="This folder is empty" />}>
      {(entry) => (
        <li key={entry.path}>
          <Icon name={ICONS[entry.type]} />
          <button type="button" class="target grow verbatim" onClick={() => open(`${path}/${nameOf(entry)}`)}>
            {visible(nameOf(entry))} {entry.target && <small>→ {visible(entry.target)}</small>}
          </button>
          {entry.type === "file" && <small>{size(entry.size)}</small>}
          <Time at={entry.modifiedAt} />
        </li>
      )}
    </Rows>
  );
}

function Contents({ path, stat }: { path: string; stat: FileEntry }): JSX.Element {
  const { sandbox, record } = useSandbox();

  const contents = useRead([record.id, "workspace", "file", path], async () =>
    leadingText(await sandbox.readFile({ path }), limits.consoleTextBytes),
  );
  useEffect(() => () => refresh(record.id, "workspace", "file", path), [stat.modifiedAt, stat.size]);
  return <Loaded query={contents}>{(start) => <Source {...start} />}</Loaded>;
}

function Source({ text, truncated }: { text: string; truncated: boolean }): JSX.Element {
  if (text === "") return <Empty icon="file" title="This file is empty" />;
  if (text.includes("\0")) return <Empty icon="file" title="This file is not text, so download it to see it" />;
  const lines = text.replace(/\n$/, "").split("\n");
  return (
    <>
      {truncated && <Notice tone="warn">Only the first {size(limits.consoleTextBytes)} are shown.</Notice>}
      <div class="source">
        <pre aria-hidden="true">{lines.map((_, index) => index + 1).join("\n")}</pre>
        <pre>{text}</pre>
      </div>
    </>
  );
}
