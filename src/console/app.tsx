import { QueryClientProvider } from "@tanstack/preact-query";
import type { JSX } from "preact";
import { useEffect, useErrorBoundary } from "preact/hooks";
import { Consent } from "./people/consent.tsx";
import { KeyDialog } from "./providers/ask-for-key.tsx";
import { SandboxPage } from "./sandbox/page.tsx";
import { Sections } from "./sections.tsx";
import { SignIn, SwitchSignIn } from "./sign-in.tsx";
import { type Account, account, offered, signInProblem } from "./state/account.ts";
import { connected } from "./state/connection.ts";
import { queries } from "./state/query.ts";
import { route } from "./state/route.ts";
import { TaskPage } from "./tasks/page.tsx";
import { TopBar } from "./top-bar.tsx";
import { Failure, Notice } from "./ui/states.tsx";
import { wordsFor } from "./ui/words.ts";

export function App(): JSX.Element {
  const current = account.value;
  return (
    <QueryClientProvider client={queries}>
      <TopBar key={`bar ${current?.token}`} me={current?.me} />
      {!current && <SignIn />}
      {current && offered.value && <SwitchSignIn from={current} to={offered.value} />}
      {current && !offered.value && <SignedIn key={current.token} me={current.me} />}
    </QueryClientProvider>
  );
}

function SignedIn({ me }: Pick<Account, "me">): JSX.Element {
  return (
    <>
      {!connected.value && (
        <p class="toast notice warn" role="status">
          <span class="spinner" /> Paddock is not answering. This page will catch up when it does.
        </p>
      )}
      {signInProblem.value !== undefined && (
        <Notice tone="bad" onDismiss={() => (signInProblem.value = undefined)}>
          That sign-in link did not work. {wordsFor(signInProblem.value)}
        </Notice>
      )}
      <Page me={me} />
      <KeyDialog />
    </>
  );
}

function Page({ me }: Pick<Account, "me">): JSX.Element {
  const [error, retry] = useErrorBoundary();
  const [section, id] = route.value.path;
  useEffect(retry, [section, id]);
  if (error)
    return (
      <main>
        <Failure error={error} retry={retry} />
      </main>
    );
  if (section === "consent") return <Consent />;
  const sandbox = (section === "sandboxes" && id) || me.sandbox;
  if (sandbox) return <SandboxPage key={sandbox} id={sandbox} />;
  return section === "tasks" && id ? <TaskPage key={id} id={id} /> : <Sections />;
}
