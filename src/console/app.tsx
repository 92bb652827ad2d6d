import { QueryClientProvider } from "@tanstack/preact-query";
import type { JSX } from "preact";
import { useEffect, useErrorBoundary } from "preact/hooks";
import { Consent } from "./people/consent.tsx";
import { KeyDialog } from "./providers/ask-for-key.tsx";
import { SandboxPage } from "./sandbox/page.tsx";
import { Sections } from "./sections.tsx";
import { SignIn, SwitchSignIn } from "./sign-in.tsx";
import { type Account, account, leave, offered, signInProblem } from "./state/account.ts";
import { connected } from "./state/connection.ts";
import { forgetDrafts } from "./state/drafts.ts";
import { queries } from "./state/query.ts";
import { route } from "./state/route.ts";
import { TaskPage } from "./tasks/page.tsx";
import { Button } from "./ui/button.tsx";
import { Failure, Notice } from "./ui/states.tsx";
import { TopBar } from "./ui/top-bar.tsx";
import { wordsFor } from "./ui/words.ts";
import { Waiting } from "./waiting.tsx";

export function App(): JSX.Element {
  const current = account.value;
  return (
    <QueryClientProvider client={queries}>
      {!current && <SignIn />}
      {current && offered.value && <SwitchSignIn from={current} to={offered.value} />}
      {current && !offered.value && <SignedIn key={current.token} me={current.me} />}
    </QueryClientProvider>
  );
}

function SignedIn({ me }: Pick<Account, "me">): JSX.Element {
  function signOut(): Promise<void> {
    forgetDrafts();
    return leave();
  }
  return (
    <>
      <TopBar>
        <Waiting />
        <a href="/docs">API reference</a>
        <span class="owner clip" title={`You have the role ${me.role} in this owner`}>
          {me.person && `${me.person} · `}
          {me.owner}
          {me.readOnly && " · read-only"}
        </span>
        <Button kind="quiet" onClick={signOut}>
          Sign out
        </Button>
      </TopBar>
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
  if (error) return <Failure error={error} retry={retry} />;
  if (section === "consent") return <Consent />;
  const sandbox = (section === "sandboxes" && id) || me.sandbox;
  if (sandbox) return <SandboxPage key={sandbox} id={sandbox} />;
  return section === "tasks" && id ? <TaskPage key={id} id={id} /> : <Sections />;
}
