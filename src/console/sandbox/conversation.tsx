import type { JSX } from "preact";
import { agentTitle } from "../../protocol/agents.ts";
import type { Session } from "../../protocol/sessions/session.ts";
import { hasEnded, type Turn } from "../../protocol/sessions/turn.ts";
import { Composer, type Prompt } from "../conversation/composer.tsx";
import { ConversationPane } from "../conversation/pane.tsx";
import { RequestCard } from "../conversation/request-card.tsx";
import { Transcript } from "../conversation/transcript.tsx";
import { may } from "../state/account.ts";
import { allOf, both, useLog, useRead } from "../state/query.ts";
import { linkWith, useParam } from "../state/route.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Badge } from "../ui/badge.tsx";
import { Picker } from "../ui/fields.tsx";
import { Loaded } from "../ui/states.tsx";
import { Tail } from "../ui/tail.tsx";
import { useSandbox } from "./context.ts";
import { NEW_SESSION, NewSession } from "./new-session.tsx";
import { TurnActions } from "./turn-actions.tsx";

export function Conversation(): JSX.Element {
  const { sessions, session } = useSandbox();
  const [, choose] = useParam("session");
  const other = sessions.find((each) => each.status === "waiting" && each !== session);
  const choices = sessions.map(({ id, name, agent }, index): [string, string] => [
    id,
    `${agentTitle(agent)} · ${name ?? `session ${index + 1}`}`,
  ]);
  if (may("member")) choices.push([NEW_SESSION, "New session…"]);
  const bar = (
    <>
      {sessions.length === 0 ? (
        <h2>Agent</h2>
      ) : (
        <Picker label="Session" choices={choices} value={session?.id ?? NEW_SESSION} choose={choose} />
      )}
      {other && (
        <a class="badge warn" href={linkWith({ session: other.id })}>
          another session needs you
        </a>
      )}
      {session?.status === "running" && <Badge>working</Badge>}
      {session?.status === "waiting" && <Badge>needs you</Badge>}
    </>
  );
  return (
    <ConversationPane bar={bar}>
      {session ? <SessionView key={session.id} {...session} /> : <NewSession />}
    </ConversationPane>
  );
}

function SessionView({ id: session, status, mode: usualMode }: Session): JSX.Element {
  const { sandbox, record, progress } = useSandbox();
  const turns = useRead([record.id, "sessions", session, "turns"], () =>
    allOf((paging) => sandbox.listTurns({ session, ...paging })),
  );
  const requests = useRead([record.id, "sessions", session, "requests"], () => sandbox.listRequests({ session }));
  const entries = useLog([record.id, "transcript", session, record.lastRollback?.at], (paging) =>
    sandbox.readTranscript({ session, ...paging }),
  );
  const last = turns.data?.at(-1);
  const unfinished = turns.data?.find((turn) => !hasEnded(turn));
  const send = (prompt: Prompt): Promise<Turn> => sandbox.submitTurn({ session, ...prompt });
  const actionsFor = (turn: Turn): JSX.Element => (
    <TurnActions turn={turn} turns={turns.data ?? []} entries={entries.data ?? []} />
  );
  return (
    <>
      <Tail label="Transcript" jumpOn={last?.id}>
        <Loaded query={both(turns, entries)}>
          {([turns, entries]) => (
            <Transcript {...{ entries, turns, progress, actionsFor }} waiting={status === "waiting"} />
          )}
        </Loaded>
        {requests.data?.items.map((request) => (
          <RequestCard key={request.id} sandbox={record.id} session={session} request={request} />
        ))}
      </Tail>
      <Composer
        draft={session}
        placeholder="Reply, or ask for more"
        usualMode={last?.mode ?? usualMode}
        queues={!!unfinished}
        send={send}
      >
        {unfinished && (
          <ActionButton
            verb="Stop"
            key={unfinished.id}
            run={() => sandbox.cancelTurn({ session, turn: unfinished.id })}
          />
        )}
      </Composer>
    </>
  );
}
