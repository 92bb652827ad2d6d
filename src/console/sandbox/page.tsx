import type { JSX } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import { signedIn } from "../state/account.ts";
import { useFeed } from "../state/feed.ts";
import { allOf, both, useRead } from "../state/query.ts";
import { go, link, route, useParam } from "../state/route.ts";
import { useTitle } from "../state/title.ts";
import { RecordPage } from "../ui/record-page.tsx";
import { SandboxContext } from "./context.ts";
import { Conversation } from "./conversation.tsx";
import { Header } from "./header.tsx";
import { Notices } from "./notices.tsx";
import { Tabs } from "./tabs.tsx";

/** The parts of the page, and the events after which each is read again. */
const TOPICS = {
  record: /^(sandbox|checkout|install)\.|^turn\.(usage|ended)|^tool\.call/,
  sessions: /^(session|request)\.|^turn\.(queued|started|ended)|^sandbox\.rolled_back/,
  transcript: /^(message|reasoning|tool\..*)$/,
  workspace: /^(tool\.result|turn\.ended|checkout\..*|process\.ended|sandbox\.(state|rolled_back))$/,
  processes: /^process\./,
  environment: /^environment\.|^sandbox\.(state|updated)$/,
  previews: /^preview\./,
  checkpoints: /^checkpoint\./,
};

export function SandboxPage({ id }: { id: string }): JSX.Element {
  const sandbox = useMemo(() => signedIn().paddock.sandbox(id), [id]);
  const progress = useFeed(id, sandbox.events, TOPICS);
  const details = useRead([id, "record"], sandbox.get);
  const sessions = useRead([id, "sessions"], () => allOf(sandbox.listSessions));
  const [chosen, choose] = useParam("session");
  const usual = sessions.data?.find(({ status }) => status === "waiting") ?? sessions.data?.at(-1);
  const session = chosen ? sessions.data?.find((each) => each.id === chosen) : usual;
  const foundId = details.data?.id;
  useTitle(details.data?.name);
  useEffect(() => {
    // A link may give the sandbox's name, while the keys of the page's reads begin with its id.
    const { path, params } = route.value;
    if (foundId && foundId !== id) go(link(path.with(1, foundId), params), { replace: true });
    // Else a session that is started elsewhere would take this one's place under the user's hands.
    else if (session && !chosen && path[1] === id) choose(session.id, { replace: true });
  }, [foundId, session?.id, chosen]);

  return (
    <RecordPage of="sandbox" query={both(details, sessions)}>
      {([record, sessions]) => (
        <SandboxContext.Provider value={{ sandbox, record, sessions, session, progress }}>
          <Header />
          <Notices />
          <div class="panes">
            <Conversation />
            <Tabs />
          </div>
        </SandboxContext.Provider>
      )}
    </RecordPage>
  );
}
