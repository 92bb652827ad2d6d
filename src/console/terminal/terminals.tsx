import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../protocol/errors.ts";
import { useSandbox } from "../sandbox/context.ts";
import { ignoreMissing } from "../state/connection.ts";
import { useRead } from "../state/query.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Button } from "../ui/button.tsx";
import { Empty, Loaded, Notice } from "../ui/states.tsx";
import { openSocket } from "./socket.ts";

export function Terminals(): JSX.Element {
  const { sandbox, record, canWrite } = useSandbox();
  const terminals = useRead([record.id, "terminals"], sandbox.listTerminals);
  const [chosen, choose] = useState<string>();
  async function create(idempotencyKey: string): Promise<void> {
    choose((await sandbox.createTerminal({ idempotencyKey })).id);
  }
  if (!canWrite) return <Empty icon="terminal" title="A terminal needs a token that may write" />;
  return (
    <Loaded query={terminals}>
      {({ items }) => {
        const current = items.find(({ id }) => id === chosen) ?? items[0];
        if (!current) {
          return (
            <Empty
              icon="terminal"
              title="No terminal is open"
              action={
                <ActionButton kind="primary" run={create}>
                  Open a terminal
                </ActionButton>
              }
            >
              It runs bash as the agent's user, and goes on when you leave this page.
            </Empty>
          );
        }
        return (
          <>
            <div class="toolbar">
              <select aria-label="Terminal" value={current.id} onChange={(event) => choose(event.currentTarget.value)}>
                {items.toReversed().map(({ id, name, command }, index) => (
                  <option key={id} value={id}>
                    {index + 1}: {name ?? command.slice(0, 40)}
                  </option>
                ))}
              </select>
              <small class="grow">
                <kbd>F6</kbd> leaves the terminal
              </small>
              <ActionButton run={create}>New</ActionButton>
              <ActionButton
                key={current.id}
                run={() => sandbox.deleteTerminal({ id: current.id }).catch(ignoreMissing)}
              >
                Close
              </ActionButton>
            </div>
            <Screen key={current.id} id={current.id} focus={current.id === chosen} />
          </>
        );
      }}
    </Loaded>
  );
}

function Screen({ id, focus }: { id: string; focus: boolean }): JSX.Element {
  const { record } = useSandbox();
  const frame = useRef<HTMLDivElement>(null);
  const [ending, setEnding] = useState<string>();
  const [attempt, setAttempt] = useState(0);
  useEffect(() => {
    const stop = new AbortController();
    async function attach(): Promise<string | undefined> {
      // xterm is most of the console's weight, so it is fetched only here.
      const { runScreen } = await import("./screen.ts");
      const socket = await openSocket(record.id, id);
      if (stop.signal.aborted || !frame.current) return void socket.close();
      return runScreen({ frame: frame.current, socket, focus, stop: stop.signal });
    }
    setEnding(undefined);
    void attach()
      .catch(messageOf)
      .then((why) => stop.signal.aborted || setEnding(why));
    return () => stop.abort();
  }, [attempt]);
  return (
    <>
      {ending && (
        <Notice tone="idle">
          <span class="grow">{ending}</span>
          <Button onClick={() => setAttempt(attempt + 1)}>Reconnect</Button>
        </Notice>
      )}
      <div class="screen">
        <div ref={frame} />
      </div>
    </>
  );
}
