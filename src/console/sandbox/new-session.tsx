import type { JSX } from "preact";
import { missingKey } from "../../protocol/key-trouble.ts";
import { Composer, type Prompt } from "../conversation/composer.tsx";
import { askingForKeys } from "../providers/ask-for-key.tsx";
import { isRefusal } from "../state/connection.ts";
import { POLLED, queries, useRead } from "../state/query.ts";
import { useParam } from "../state/route.ts";
import { agentChoices } from "../ui/agent-choices.ts";
import { Checkbox, Select } from "../ui/fields.tsx";
import type { Values } from "../ui/form.tsx";
import { Empty } from "../ui/states.tsx";
import { useSandbox } from "./context.ts";

/** In the URL, in place of a session's id. */
export const NEW_SESSION = "new";

export function NewSession(): JSX.Element {
  const { sandbox, record } = useSandbox();
  const [, choose] = useParam("session");
  const agents = useRead([record.id, "agents"], sandbox.listAgents, POLLED);
  const known = agents.data?.items ?? [];

  async function send(prompt: Prompt, { agent, ask }: Values): Promise<void> {
    await askingForKeys(async () => {
      const status = (await sandbox.listAgents()).items.find((each) => each.agent === agent);
      if (status && !status.hasCredential) throw missingKey(status);
    });
    // The page stays here, with the prompt, until the session has taken it.
    choose(NEW_SESSION, { replace: true });
    const settings = { agent, approvals: ask ? "ask" : "never" } as const;
    const { id: session } = await sandbox.createSession({ ...settings, idempotencyKey: prompt.idempotencyKey });
    try {
      await sandbox.submitTurn({ session, ...prompt });
    } catch (error) {
      // A prompt that is refused leaves no session behind.
      if (isRefusal(error)) await sandbox.deleteSession({ session });
      throw error;
    }
    await queries.refetchQueries({ queryKey: [record.id, "sessions"] });
    if (location.hash.includes(record.id)) choose(session, { replace: true });
  }
  return (
    <>
      <Empty icon="chat" title="Give an agent a task">
        It works in this sandbox, holds none of your keys, and reaches only the hosts that you allow.
      </Empty>
      <Composer draft={record.id} placeholder="Describe a task" usualMode="build" send={send}>
        <Select
          name="agent"
          label="Agent"
          choices={agentChoices(known)}
          usual={known.find(({ isDefault }) => isDefault)?.agent ?? ""}
        />
        <Checkbox label="Ask before acting" name="ask" />
      </Composer>
    </>
  );
}
