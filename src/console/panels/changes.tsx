import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { SandboxClient } from "../../client/client.ts";
import type { DiffFileList } from "../../protocol/api/diff-files.ts";
import type { GitStatus, RevisedList } from "../../protocol/api/git.ts";
import { PaddockError } from "../../protocol/errors.ts";
import { describeUnfinished } from "../../protocol/unfinished.ts";
import { Caveats } from "../diff/caveats.tsx";
import { Diff } from "../diff/diff.tsx";
import type { DiffSource } from "../diff/source.ts";
import { useSandbox } from "../sandbox/context.ts";
import { NotRunning } from "../sandbox/not-running.tsx";
import { POLL_MS, queries, useRead } from "../state/query.ts";
import { useParam } from "../state/route.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Download } from "../ui/download.tsx";
import { Picker } from "../ui/fields.tsx";
import { Loaded, Notice } from "../ui/states.tsx";
import { PushForm } from "./push-form.tsx";

/** The wait between two looks is this many times what the last one took, so a large checkout is not kept busy. */
const POLL_REST = 8;

interface Work {
  readonly status: GitStatus;
  readonly list: RevisedList;
  readonly tookMs: number;
}

export function Changes(): JSX.Element {
  const { sandbox, record, session } = useSandbox();
  const [chosen, choose] = useParam("checkout");
  const paths = record.checkouts.map((checkout) => checkout.path);
  const cwd = session?.cwd ?? record.cwd;
  const around = paths.filter((each) => `${cwd}/`.startsWith(`${each}/`)).sort((a, b) => b.length - a.length)[0];
  const usual = around ?? (session ? cwd : (paths[0] ?? cwd));
  const path = chosen && paths.includes(chosen) ? chosen : usual;
  const checkout = record.checkouts.find((each) => each.path === path);

  const key = [record.id, "workspace", "changes", path];
  const last = (): Work | undefined => queries.getQueryData(key);
  const isRunning = record.state === "running";
  // No event tells of an edit from a terminal or a process.
  const polling = isRunning ? { refetchInterval: Math.max(POLL_MS, POLL_REST * (last()?.tookMs ?? 0)) } : {};
  const work = useRead(key, () => readWork(sandbox, path, last()), polling);
  if (!isRunning && work.error instanceof PaddockError && work.error.code === "forbidden") return <NotRunning />;

  const options = [...new Set([usual, ...paths])];
  return (
    <>
      <div class="toolbar">
        {options.length > 1 ? (
          <Picker
            label="Checkout"
            choices={options.map((each) => [each, each])}
            value={path}
            choose={(value) => choose(value === usual ? undefined : value)}
          />
        ) : (
          <code class="clip">{path}</code>
        )}
        <span class="grow" />
        {!checkout && (
          <ActionButton
            verb="Track changes from now"
            run={(idempotencyKey) => sandbox.registerCheckout({ path, install: false, idempotencyKey })}
          />
        )}
        {Boolean(work.data?.list.files.length) && (
          <Download text="Patch" name={`${record.name}.patch`} read={() => sandbox.diff({ path })} />
        )}
      </div>
      {checkout?.url && work.data && <PushForm key={path} path={path} revision={revisionOf(work.data)} />}
      <Loaded query={work}>
        {({ status, list }) => (
          <>
            {record.state === "sleeping" && (
              <Notice tone="idle">This sandbox is asleep. These are its saved changes.</Notice>
            )}
            <Caveats {...status} problem={status.unfinished && describeUnfinished(status.unfinished)} />
            <CheckoutDiff key={path} {...{ path, list }} />
          </>
        )}
      </Loaded>
    </>
  );
}

function CheckoutDiff({ path, list }: { path: string; list: DiffFileList }): JSX.Element {
  const { sandbox, record } = useSandbox();
  const read: DiffSource["read"] = (request) => sandbox.readDiffFile({ path, ...request });
  // Thousands of files are not rendered again for each look that finds no change.
  return useMemo(() => <Diff source={{ ...list, name: `${record.id}.${path}`, read }} />, [sandbox, path, list]);
}

/** The files may have changed between the status and the list, and it is the list that the user sees. */
function revisionOf({ list, status }: Work): string {
  return list.revision ?? status.revision;
}

/** The list costs a whole diff, so it is read only if the status says that it has changed. */
async function readWork(sandbox: SandboxClient, path: string, last: Work | undefined): Promise<Work> {
  const started = performance.now();
  const status = await sandbox.gitStatus({ path });
  const tookMs = performance.now() - started;
  if (last && status.revision === revisionOf(last)) return { status, list: last.list, tookMs };
  const isEmpty = status.files.length === 0 && !status.truncated;
  return { status, list: isEmpty ? { files: [], truncated: false } : await sandbox.listDiffFiles({ path }), tookMs };
}
