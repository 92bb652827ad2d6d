import { computed } from "@preact/signals";
import { Fragment, type JSX } from "preact";
import { useMemo } from "preact/hooks";
import { mode } from "../../protocol/sessions/session.ts";
import { splitAnswer } from "../../protocol/tasks/answer.ts";
import type { TaskTranscriptEntry } from "../../protocol/tasks/events.ts";
import { hasSettled } from "../../protocol/tasks/task.ts";
import { Composer, ModeOption } from "../conversation/composer.tsx";
import { RequestCard } from "../conversation/request-card.tsx";
import { Transcript } from "../conversation/transcript.tsx";
import type { Progress } from "../state/feed.ts";
import { useLog } from "../state/query.ts";
import { linkWith, sandboxLink, useParam } from "../state/route.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Picker } from "../ui/fields.tsx";
import type { Submit } from "../ui/form.tsx";
import { Loaded } from "../ui/states.tsx";
import { Tail } from "../ui/tail.tsx";
import { agentOf, useTask } from "./context.ts";
import { type SentMessage, Unheard } from "./unheard.tsx";

interface Props {
  readonly progress: Progress;
  readonly sent: SentMessage[];
}

export function Conversation(props: Props): JSX.Element {
  const { paddock, task, shown, index, isBest } = useTask();
  const { id, tries, best } = task;
  const [, choose] = useParam("try");
  // A try that lost has had its sandbox deleted.
  const sandbox = isBest || (best === undefined && !hasSettled(task)) ? shown.sandbox : undefined;
  const send: Submit = async ({ prompt = "", mode: chosen }, idempotencyKey) => {
    await paddock.followUpTask({ id, prompt, mode: mode.parse(chosen), idempotencyKey });
    if (!isBest && best !== undefined && location.hash.includes(id)) choose(undefined);
  };
  const choices = tries.map(
    (each, place) => [`${place + 1}`, `Try ${place + 1} · ${agentOf(each)}${place === best ? " (best)" : ""}`] as const,
  );
  return (
    <section class="conversation" aria-label="Agent">
      <div class="pane-bar">
        {tries.length === 1 ? (
          <h2 class="clip">{agentOf(shown)}</h2>
        ) : (
          <Picker label="Try" choices={choices} value={String(index + 1)} choose={choose} />
        )}
        {sandbox && <a href={sandboxLink(sandbox, { session: shown.session })}>Sandbox</a>}
      </div>
      <Tail key={index} label="Transcript" jumpOn={props.sent.at(-1)?.id}>
        <Turns {...props} />
        <Requests />
        {isBest && task.status === "done" && task.mode === "plan" && <CarryOut />}
      </Tail>
      <Composer
        draft={id}
        placeholder={isBest ? "Send a follow-up" : "Send a follow-up to the best try"}
        verb={hasSettled(task) ? "Send" : "Queue"}
        send={send}
      >
        <ModeOption usual={task.mode} />
      </Composer>
    </section>
  );
}

function Turns({ progress, sent }: Props): JSX.Element {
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
          {(isBest || task.best === undefined) && <Unheard sent={sent} entries={items} />}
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

function CarryOut(): JSX.Element {
  const { paddock, task } = useTask();
  // The key is the same in every window that shows this plan.
  const idempotencyKey = `build-${task.id}-${Date.parse(task.updatedAt)}`;
  const build = { id: task.id, mode: "build", prompt: "Carry out the plan.", idempotencyKey } as const;
  return (
    <div class="row end">
      <ActionButton verb="Carry out the plan" kind="primary" run={() => paddock.followUpTask(build)} />
    </div>
  );
}
