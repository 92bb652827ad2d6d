import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { ProcessRecord } from "../../protocol/api/commands.ts";
import { limits } from "../../protocol/limits/index.ts";
import { useSandbox } from "../sandbox/context.ts";
import { isExpired } from "../state/connection.ts";
import { POLL_MS } from "../state/query.ts";
import { useStream } from "../state/stream.ts";
import { Problem } from "../ui/states.tsx";
import { Log } from "../ui/tail.tsx";

export function ProcessLog({ id }: Pick<ProcessRecord, "id">): JSX.Element {
  const { sandbox, record } = useSandbox();
  const [{ text, cut }, setLog] = useState({ text: "", cut: false });
  const after = useRef<number | undefined>(undefined);

  async function follow(signal: AbortSignal, connected: () => void): Promise<void> {
    const start = after.current === undefined ? { tailBytes: limits.consoleLogChars } : { after: after.current };
    const events = await sandbox.followProcessLogs({ id, ...start }, { signal });
    connected();
    for await (const event of events) {
      if (event.type === "truncated") setLog({ text: "", cut: true });
      if (event.type !== "output") continue;
      after.current = event.cursor;
      setLog((log) => {
        const all = log.text + event.data;
        return { text: all.slice(-limits.consoleLogChars), cut: log.cut || all.length > limits.consoleLogChars };
      });
    }
  }

  const lost = useStream(async (signal, connected) => {
    // A stream ends with its process, and what that left running may write on.
    for (let more = true; more; ) {
      try {
        await follow(signal, connected);
        more = (await sandbox.getProcess({ id }, { signal })).leftRunning === true;
      } catch (error) {
        if (!isExpired(error)) throw error;
        after.current = undefined;
      }
      if (more) await new Promise((done) => setTimeout(done, POLL_MS));
    }
  });
  return (
    <div class="stack below">
      <Problem error={lost} />
      {cut && (
        <small>
          Earlier output is not shown. <code>{`paddock logs ${record.id} ${id}`}</code> prints all that is kept.
        </small>
      )}
      <Log label="Output" output={text} />
    </div>
  );
}
