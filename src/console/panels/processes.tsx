import type { JSX } from "preact";
import type { ProcessRecord } from "../../protocol/api/commands.ts";
import { useSandbox } from "../sandbox/context.ts";
import { POLLED, useList } from "../state/query.ts";
import { useParam } from "../state/route.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Badge } from "../ui/badge.tsx";
import { Input } from "../ui/fields.tsx";
import { Form, type Submit } from "../ui/form.tsx";
import { Rows } from "../ui/rows.tsx";
import { Empty } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { ProcessLog } from "./process-log.tsx";

const STOP_GRACE_MS = 3000;
const NONE = (
  <Empty icon="pulse" title="No processes">
    Servers, watchers and installs run here in the background, with their logs.
  </Empty>
);

export function Processes(): JSX.Element {
  const { sandbox, record } = useSandbox();
  // No event tells of the end of what a process left running.
  const processes = useList([record.id, "processes"], sandbox.listProcesses, POLLED);
  // One log at a time, as each holds a connection.
  const [shown, show] = useParam("process");
  const start: Submit = async ({ command }, idempotencyKey) =>
    show((await sandbox.startProcess({ command, idempotencyKey })).id);
  return (
    <>
      <Form verb="Start" class="toolbar" draft={`${record.id}.process`} onSubmit={start}>
        <Input label="Command" name="command" class="grow mono" placeholder="npm run dev" required />
      </Form>
      <Rows query={processes} label="Processes" empty={NONE}>
        {({ id, name, command, startedAt, ...status }) => (
          <li key={id}>
            <button
              type="button"
              class={`grow mono ${id === shown ? "verbatim" : "clip"}`}
              aria-expanded={id === shown}
              onClick={() => show(id === shown ? undefined : id)}
            >
              {id === shown && name ? `${name}: ${command}` : (name ?? command)}
            </button>
            {(status.state === "running" || status.leftRunning) && (
              <ActionButton verb="Stop" run={() => sandbox.killProcess({ id, graceMs: STOP_GRACE_MS })} />
            )}
            {status.leftRunning && <Badge tone="good">children running</Badge>}
            <Status {...status} />
            <Time at={startedAt} />
            {id === shown && <ProcessLog id={id} />}
          </li>
        )}
      </Rows>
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
  if (outcome === undefined) return <Badge>running</Badge>;
  if (outcome === "exited") return <Badge tone={exitCode === 0 ? "idle" : "bad"}>{`exit ${exitCode}`}</Badge>;
  return <Badge>{ENDINGS[outcome]}</Badge>;
}
