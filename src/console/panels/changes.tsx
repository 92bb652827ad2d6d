import { parsePatch, type StructuredPatchHunk } from "diff";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { SandboxClient } from "../../client/client.ts";
import type { ChangedFile, GitStatus } from "../../protocol/api/git.ts";
import { leadingText } from "../../protocol/leading-text.ts";
import { limits } from "../../protocol/limits/index.ts";
import { plural } from "../../protocol/quantities.ts";
import { useSandbox } from "../sandbox/context.ts";
import { useRead } from "../state/query.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Button } from "../ui/button.tsx";
import { download } from "../ui/download.ts";
import { Empty, Loaded, Notice } from "../ui/states.tsx";
import { FileDiff, Tally } from "./file-diff.tsx";
import { PushForm } from "./push-form.tsx";

const OPEN_FILES = 20;

export function Changes(): JSX.Element {
  const { sandbox, record, canWrite } = useSandbox();
  const [chosen, choose] = useState<string>();
  const path = chosen ?? record.checkouts[0]?.path;
  const changes = useRead([record.id, "workspace", "changes", path], async () =>
    path ? readChanges(sandbox, path) : null,
  );
  if (!path) {
    const track = (
      <ActionButton run={(idempotencyKey) => sandbox.registerCheckout({ install: false, idempotencyKey })}>
        Track changes from now
      </ActionButton>
    );
    return (
      <Empty icon="diff" title="No repository here" action={canWrite && track}>
        Changes are shown against the commit that a checkout started from.
      </Empty>
    );
  }
  const files = changes.data ? changes.data.files : [];
  const canPush = canWrite && record.checkouts.some((checkout) => checkout.path === path && checkout.url);
  return (
    <>
      <div class="toolbar">
        {record.checkouts.length > 1 && (
          <select aria-label="Checkout" value={path} onChange={(event) => choose(event.currentTarget.value)}>
            {record.checkouts.map((checkout) => (
              <option key={checkout.path}>{checkout.path}</option>
            ))}
          </select>
        )}
        {files.length > 0 && (
          <>
            <span>{plural(files.length, "file")} changed</span>
            <Tally additions={total(files, "additions")} deletions={total(files, "deletions")} />
          </>
        )}
        <span class="grow" />
        <Button kind="quiet" icon="refresh" label="Refresh" onClick={changes.refetch} />
        {files.length > 0 && (
          <ActionButton
            icon="download"
            run={async () => download(await sandbox.diff({ path }), `${record.name}.patch`)}
          >
            Patch
          </ActionButton>
        )}
      </div>
      {canPush && <PushForm key={path} path={path} />}
      <Loaded query={changes}>{(read) => read && <Files {...read} />}</Loaded>
    </>
  );
}

interface Read extends GitStatus {
  readonly hunks: Map<string, StructuredPatchHunk[]>;
}

function Files({ files, hunks, truncated }: Read): JSX.Element {
  if (files.length === 0) {
    return (
      <Empty icon="diff" title="Nothing has changed yet">
        The diff appears here as the agent works.
      </Empty>
    );
  }
  return (
    <div class="stack">
      {truncated && <Notice tone="warn">This is too large to show whole. The patch has all of it.</Notice>}
      {files.map((file, index) => (
        <FileDiff key={file.path} file={file} hunks={hunks.get(file.path) ?? []} early={index < OPEN_FILES} />
      ))}
    </div>
  );
}

async function readChanges(sandbox: SandboxClient, path: string): Promise<Read> {
  const status = await sandbox.gitStatus({ path });
  const { text, truncated } = await leadingText(await sandbox.diff({ path }), limits.consoleTextBytes);
  const wholeFiles = truncated ? text.slice(0, text.lastIndexOf("\ndiff --git ") + 1) : text;
  const hunks: Read["hunks"] = new Map();
  for (const { oldFileName, newFileName, hunks: own } of parsePatch(wholeFiles)) {
    // Without git's a/ or b/.
    const name = (newFileName === "/dev/null" ? oldFileName : newFileName)?.slice(2) ?? "";
    hunks.set(name, [...(hunks.get(name) ?? []), ...own]);
  }
  return { ...status, hunks, truncated: truncated || status.truncated };
}

function total(files: ChangedFile[], field: "additions" | "deletions"): number {
  return files.reduce((sum, file) => sum + (file[field] ?? 0), 0);
}
