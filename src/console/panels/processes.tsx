import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { ProcessRecord } from "../../protocol/api/commands.ts";
import { limits } from "../../protocol/limits/index.ts";
import { plain } from "../../protocol/plain-text.ts";
import { useSandbox } from "../sandbox/context.ts";
import { useList } from "../state/query.ts";
import { useStream } from "../state/stream.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Badge, Empty, Loaded, Problem } from "../ui/states.tsx";
import { Tail } from "../ui/tail.tsx";
import { Time } from "../ui/time.tsx";
import { QuickForm } from "./quick-form.tsx";

const STOP_GRACE_MS = 3000;

export function Processes(): JSX.Element {
  const { sandbox, record, canWrite } = useSandbox();
  const processes = useList([record.id, "processes"], sandbox.listProcesses);
  // One log at a time, as each holds a connection.
  const [shown, show] = useState<string>();
  return (
    <>
      {canWrite && (
        <QuickForm
          verb="Start"
          run={async ({ command }, idempotencyKey) =>
            show((await sandbox.startProcess({ command, idempotencyKey })).id)
          }
        >
          <input
            name="command"
            class="grow mono"
            aria-label="Command"
            placeholder="npm run dev"
            spellcheck={false}
            required
          />
        </QuickForm>
      )}
      <Loaded query={processes}>
        {(items) =>
          items.length === 0 ? (
            <Empty icon="pulse" title="No processes">
              Servers, watchers and installs run here in the background, with their logs.
            </Empty>
          ) : (
            <ul class="rows">
              {items.map(({ id, name, command, startedAt, ...status }) => (
                <li key={id}>
                  <button
                    type="button"
                    class="grow clip mono"
                    aria-expanded={id === shown}
                    onClick={() => show(id === shown ? undefined : id)}
                  >
                    {name ?? command}
                  </button>
                  {canWrite && status.state === "running" && (
                    <ActionButton run={() => sandbox.killProcess({ id, graceMs: STOP_GRACE_MS })}>Stop</ActionButton>
                  )}
                  <Status {...status} />
                  <Time at={startedAt} />
                  {id === shown && <Log id={id} />}
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </>
  );
}

const ENDINGS = { signalled: "stopped", timed_out: "timed out", slept: "ended by sleep", lost: "lost" };

function Status({ outcome, exitCode }: Pick<ProcessRecord, "outcome" | "exitCode">): JSX.Element {
  if (outcome === undefined) return <Badge tone="good">running</Badge>;
  if (outcome === "exited") return <Badge tone={exitCode === 0 ? "idle" : "bad"}>exit {exitCode}</Badge>;
  return <Badge tone="idle">{ENDINGS[outcome]}</Badge>;
}

function Log({ id }: { id: string }): JSX.Element {
  const { sandbox } = useSandbox();
  const [text, setText] = useState("");
  const after = useRef<number | undefined>(undefined);
  const append = (more: string): void => setText((before) => (before + more).slice(-limits.consoleLogChars));
  const lost = useStream(async (signal, connected) => {
    const start = after.current === undefined ? { tailBytes: limits.consoleLogChars } : { after: after.current };
    const events = await sandbox.followProcessLogs({ id, ...start }, { signal });
    connected();
    for await (const event of events) {
      if (event.type === "truncated") append("[Earlier output is not shown.]\n");
      if (event.type !== "output") continue;
      after.current = event.cursor;
      append(event.data);
    }
  });
  return (
    <div class="log">
      <Problem error={lost} />
      <Tail label="Output">
        <pre>{plain(text) || "No output."}</pre>
      </Tail>
    </div>
  );
}
