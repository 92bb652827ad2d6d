import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { TerminalRecord } from "../../protocol/api/terminals.ts";
import { useSandbox } from "../sandbox/context.ts";
import { may, signOutIfRefused } from "../state/account.ts";
import { ignoreMissing } from "../state/connection.ts";
import { POLLED, refresh, useRead } from "../state/query.ts";
import { useParam } from "../state/route.ts";
import { isInView } from "../state/stream.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Picker } from "../ui/fields.tsx";
import { Empty, Loaded, Notice, Problem } from "../ui/states.tsx";

export function Terminals(): JSX.Element {
  const { sandbox, record } = useSandbox();
  const terminals = useRead([record.id, "terminals"], sandbox.listTerminals, POLLED);
  const [chosen, choose] = useParam("terminal");
  async function create(idempotencyKey: string): Promise<void> {
    const { id } = await sandbox.createTerminal({ idempotencyKey });
    await terminals.refetch();
    choose(id);
  }
  // In the address, so that no other terminal is taken for it if it closes.
  const oldest = terminals.data?.items.at(-1)?.id;
  useEffect(() => void (!chosen && oldest && choose(oldest, { replace: true })), [chosen, oldest]);
  if (!may("member")) return <Empty icon="terminal" title="A terminal needs a token that may write" />;
  return (
    <Loaded query={terminals}>
      {({ items }) => {
        const all = items.toReversed();
        const current = all.find(({ id }) => id === chosen) ?? all[0];
        if (!current) {
          const action = <ActionButton verb="Open a terminal" kind="primary" run={create} />;
          return (
            <Empty icon="terminal" title="No terminal is open" action={action}>
              It runs bash as the agent's user, and goes on when you leave this page.
            </Empty>
          );
        }
        const standsIn = chosen !== undefined && chosen !== current.id;
        const choices = all.map((each, index) => [each.id, titleOf(each, index)] as const);
        return (
          <>
            <div class="toolbar">
              <Picker label="Terminal" choices={choices} value={current.id} choose={choose} />
              <small class="grow clip">
                <kbd>F6</kbd> leaves the terminal
              </small>
              <ActionButton verb="New" run={create} />
              <ActionButton
                verb="Close"
                key={current.id}
                run={() => sandbox.deleteTerminal({ id: current.id }).catch(ignoreMissing)}
                question={`Close terminal ${all.indexOf(current) + 1}?`}
              >
                Whatever was started in it and still runs is ended, also in the background.
              </ActionButton>
            </div>
            {standsIn && <Notice tone="idle">The terminal that was here is closed. This is another one.</Notice>}
            {isInView.value && <Attached key={`screen ${current.id}`} {...current} takesFocus={!standsIn} />}
          </>
        );
      }}
    </Loaded>
  );
}

function titleOf({ name, command, state }: TerminalRecord, index: number): string {
  return `${index + 1}: ${name ?? command.slice(0, 40)}${state === "ended" ? " (ended)" : ""}`;
}

/** It keeps the sandbox awake. */
function Attached({ id, state, exitCode, signal, takesFocus }: TerminalRecord & { takesFocus: boolean }): JSX.Element {
  const { record } = useSandbox();
  const frame = useRef<HTMLDivElement>(null);
  const [trouble, onTrouble] = useState<string>();
  const [error, setError] = useState<unknown>();
  useEffect(() => {
    const stop = new AbortController();
    async function attach(): Promise<void> {
      // xterm is most of the console's weight, so it is fetched only here.
      const { runTerminal } = await import("./connection.ts");
      if (stop.signal.aborted || !frame.current) return;
      await runTerminal({ sandbox: record.id, id, frame: frame.current, takesFocus, stop: stop.signal, onTrouble });
      refresh(record.id, "terminals");
    }
    attach().catch((cause: unknown) => {
      signOutIfRefused(cause);
      setError(cause);
    });
    return () => stop.abort();
  }, []);
  const how = exitCode === null ? signal && `, by ${signal}` : `, with exit code ${exitCode}`;
  return (
    <>
      <Problem error={error} />
      {state === "ended" && <Notice tone="idle">This terminal has ended{how}. Its last screen is below.</Notice>}
      <div class="screen">
        <div ref={frame} />
        {trouble && error === undefined && <Notice tone="warn">{trouble}</Notice>}
      </div>
    </>
  );
}
