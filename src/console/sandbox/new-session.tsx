import type { JSX } from "preact";
import type { SandboxClient } from "../../client/client.ts";
import { AGENTS, type AgentName, agentName } from "../../protocol/agents.ts";
import { mode } from "../../protocol/sessions/session.ts";
import { Composer, ModeOption } from "../conversation/composer.tsx";
import { isRefusal } from "../state/connection.ts";
import { POLLED, queries, useRead } from "../state/query.ts";
import { useParam } from "../state/route.ts";
import { Checkbox, Select } from "../ui/fields.tsx";
import type { Submit, Values } from "../ui/form.tsx";
import { Empty } from "../ui/states.tsx";
import { useSandbox } from "./context.ts";

/** In the URL, in place of a session's id. */
export const NEW_SESSION = "new";

export function NewSession(): JSX.Element {
  const { sandbox, record } = useSandbox();
  const [, choose] = useParam("session");
  const agents = useRead([record.id, "agents"], sandbox.listAgents, POLLED);
  const send: Submit = async (values, key) => {
    // The page stays here, with the prompt, until the session has taken it.
    choose(NEW_SESSION, { replace: true });
    const session = await beginSession(sandbox, values, key);
    await queries.refetchQueries({ queryKey: [record.id, "sessions"] });
    if (location.hash.includes(record.id)) choose(session, { replace: true });
  };
  return (
    <>
      <Empty icon="chat" title="Give an agent a task">
        It works in this sandbox, holds none of your keys, and reaches only the hosts that you allow.
      </Empty>
      <Composer draft={record.id} placeholder="Describe a task" verb="Send" send={send}>
        <AgentOptions preferred={agents.data?.items.find(({ hasCredential }) => hasCredential)?.agent} />
      </Composer>
    </>
  );
}

function AgentOptions({ preferred = "claude" }: { preferred: AgentName | undefined }): JSX.Element {
  const titles = Object.fromEntries(agentName.options.map((name) => [name, AGENTS[name].title]));
  return (
    <>
      <Select name="agent" label="Agent" choices={titles} usual={preferred} />
      <ModeOption usual="build" />
      <Checkbox label="Ask before acting" name="ask" />
    </>
  );
}

/** Gives a form's task to a new session. If the task is refused, no session is left behind. */
async function beginSession(sandbox: SandboxClient, values: Values, idempotencyKey: string): Promise<string> {
  const approvals = values.ask ? "ask" : "never";
  const agent = agentName.parse(values.agent);
  const { id: session } = await sandbox.createSession({ agent, approvals, idempotencyKey });
  try {
    await sandbox.submitTurn({ session, prompt: values.prompt ?? "", mode: mode.parse(values.mode), idempotencyKey });
  } catch (error) {
    if (isRefusal(error)) await sandbox.deleteSession({ session });
    throw error;
  }
  return session;
}
