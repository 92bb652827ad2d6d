import type { JSX } from "preact";
import type { ProcessRecord } from "../../protocol/api/commands.ts";
import { useSandbox } from "../sandbox/context.ts";
import { POLL_MS, useList } from "../state/query.ts";
import { useParam } from "../state/route.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Badge, Empty, Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { ProcessLog } from "./process-log.tsx";
import { QuickForm } from "./quick-form.tsx";

const STOP_GRACE_MS = 3000;

export function Processes(): JSX.Element {
  const { sandbox, record, canWrite } = useSandbox();
  // No event tells of the end of what a process left running.
  const processes = useList([record.id, "processes"], sandbox.listProcesses, { refetchInterval: POLL_MS });
  // One log at a time, as each holds a connection.
  const [shown, show] = useParam("process");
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
                    class={`grow mono ${id === shown ? "verbatim" : "clip"}`}
                    aria-expanded={id === shown}
                    onClick={() => show(id === shown ? undefined : id)}
                  >
                    {id === shown && name ? `${name}: ${command}` : (name ?? command)}
                  </button>
                  {canWrite && (status.state === "running" || status.leftRunning) && (
                    <ActionButton run={() => sandbox.killProcess({ id, graceMs: STOP_GRACE_MS })}>Stop</ActionButton>
                  )}
                  {status.leftRunning && <Badge tone="good">children running</Badge>}
                  <Status {...status} />
                  <Time at={startedAt} />
                  {id === shown && <ProcessLog id={id} />}
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </>
  );
}

const ENDINGS = {
  signalled: "stopped",
  timed_out: "timed out",
  slept: "ended by sleep",
  lost: "ended by a rollback or crash",
};

function Status({ outcome, exitCode }: Pick<ProcessRecord, "outcome" | "exitCode">): JSX.Element {
  if (outcome === undefined) return <Badge tone="good">running</Badge>;
  if (outcome === "exited") return <Badge tone={exitCode === 0 ? "idle" : "bad"}>exit {exitCode}</Badge>;
  return <Badge tone="idle">{ENDINGS[outcome]}</Badge>;
}
