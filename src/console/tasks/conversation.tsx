import { computed } from "@preact/signals";
import { Fragment, type JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { splitAnswer } from "../../protocol/tasks/answer.ts";
import type { TaskTranscriptEntry } from "../../protocol/tasks/events.ts";
import { hasSettled } from "../../protocol/tasks/task.ts";
import { CarryOut, Composer, type Prompt } from "../conversation/composer.tsx";
import { ConversationPane } from "../conversation/pane.tsx";
import { RequestCard } from "../conversation/request-card.tsx";
import { Transcript } from "../conversation/transcript.tsx";
import type { Progress } from "../state/feed.ts";
import { useLog } from "../state/query.ts";
import { linkWith, sandboxLink, useParam } from "../state/route.ts";
import { Picker } from "../ui/fields.tsx";
import { Loaded } from "../ui/states.tsx";
import { Tail } from "../ui/tail.tsx";
import { agentOf, useTask } from "./context.ts";
import { Unheard } from "./unheard.tsx";

interface Props {
  readonly progress: Progress;
}

export function Conversation(props: Props): JSX.Element {
  const { paddock, task, shown, index, isBest } = useTask();
  const { id, tries, best } = task;
  const [, choose] = useParam("try");
  const [sends, setSends] = useState(0);
  // A try that lost has had its sandbox deleted.
  const sandbox = isBest || (best === undefined && !hasSettled(task)) ? shown.sandbox : undefined;
  async function send(prompt: Prompt): Promise<void> {
    await paddock.followUpTask({ id, ...prompt });
    setSends((count) => count + 1);
    if (!isBest && best !== undefined && location.hash.includes(id)) choose(undefined);
  }
  const choices = tries.map(
    (each, place) => [`${place + 1}`, `Try ${place + 1} · ${agentOf(each)}${place === best ? " (best)" : ""}`] as const,
  );
  const bar = (
    <>
      {tries.length === 1 ? (
        <h2 class="clip">{agentOf(shown)}</h2>
      ) : (
        <Picker label="Try" choices={choices} value={String(index + 1)} choose={choose} />
      )}
      {sandbox && <a href={sandboxLink(sandbox, { session: shown.session })}>Sandbox</a>}
    </>
  );
  return (
    <ConversationPane bar={bar}>
      <Tail key={index} label="Transcript" jumpOn={sends}>
        <Turns {...props} />
        <Requests />
        {isBest && task.status === "done" && task.mode === "plan" && (
          <div class="row end">
            <CarryOut plan={`${id}-${Date.parse(task.updatedAt)}`} send={send} />
          </div>
        )}
      </Tail>
      <Composer
        draft={id}
        placeholder={isBest ? "Send a follow-up" : "Send a follow-up to the best try"}
        usualMode={task.mode}
        queues={!hasSettled(task)}
        send={send}
      />
    </ConversationPane>
  );
}

function Turns({ progress }: Props): JSX.Element {
  const { paddock, task, shown, index, isBest } = useTask();
  const { id } = task;
  const entries = useLog([id, "transcript", index], (paging) =>
    paddock.readTaskTranscript({ id, try: index, ...paging }),
  );
  // The end of a turn that was stopped may never be told.
  const running = shown.status === "working" || shown.requests.length > 0 ? entries.data?.at(-1)?.turn : undefined;
  const ofRunning = useMemo(() => computed(() => (running ? only(running, progress.value) : {})), [running]);
  return (
    <Loaded query={entries}>
      {(items) => (
        <>
          <Transcript entries={items.map(forReading)} progress={ofRunning} waiting={shown.status === "waiting"} />
          {(isBest || task.best === undefined) && <Unheard />}
        </>
      )}
    </Loaded>
  );
}

function only(turn: string, { [turn]: own }: Progress["value"]): Progress["value"] {
  return own ? { [turn]: own } : {};
}

/** Without the tags that the task and its agent use between themselves. */
function forReading(entry: TaskTranscriptEntry): TaskTranscriptEntry {
  if (entry.type !== "message") return entry;
  if (entry.role === "user") {
    return {
      ...entry,
      text: entry.text.replace(/<check-output>\n.*\n<\/check-output>/s, "(Its output is under Checks.)"),
    };
  }
  const { text, description } = splitAnswer(entry.text);
  if (!description) return entry;
  return { ...entry, text: `${text}\n\n${`${description.title}\n\n${description.body}`.replaceAll(/^/gm, "> ")}` };
}

/** Those of every try, so that none waits unseen. */
function Requests(): JSX.Element {
  const { tries } = useTask().task;
  return (
    <>
      {tries.flatMap(({ sandbox = "", session = "", requests }, index) =>
        requests.map((request) => (
          <Fragment key={`${index} ${request.id}`}>
            {tries.length > 1 && <a href={linkWith({ try: String(index + 1) })}>From try {index + 1}</a>}
            <RequestCard sandbox={sandbox} session={session} request={request} />
          </Fragment>
        )),
      )}
    </>
  );
}
