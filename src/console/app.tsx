import { QueryClientProvider } from "@tanstack/preact-query";
import type { JSX } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { Home } from "./home/home.tsx";
import { SandboxPage } from "./sandbox/page.tsx";
import { SignIn, SwitchOwner } from "./sign-in.tsx";
import { type Account, account, offered, signOut } from "./state/account.ts";
import { connected } from "./state/connection.ts";
import { forgetDrafts } from "./state/drafts.ts";
import { queries } from "./state/query.ts";
import { route } from "./state/route.ts";
import { Button } from "./ui/button.tsx";
import { Failure } from "./ui/states.tsx";
import { TopBar } from "./ui/top-bar.tsx";

export function App(): JSX.Element {
  const current = account.value;
  return (
    <QueryClientProvider client={queries}>
      {!current && <SignIn />}
      {current && offered.value && <SwitchOwner from={current} to={offered.value} />}
      {current && !offered.value && <SignedIn key={current.token} me={current.me} />}
    </QueryClientProvider>
  );
}

function SignedIn({ me }: Pick<Account, "me">): JSX.Element {
  function leave(): void {
    forgetDrafts();
    signOut();
  }
  return (
    <>
      <TopBar>
        <a href="/docs">API reference</a>
        <span class="owner" title="The owner that you act as">
          {me.owner}
          {me.readOnly && " · read-only"}
        </span>
        <Button kind="quiet" onClick={leave}>
          Sign out
        </Button>
      </TopBar>
      {!connected.value && (
        <p class="toast warn" role="status">
          <span class="spinner" /> Paddock is not answering. This page will catch up when it does.
        </p>
      )}
      <Page key={route.value.path.slice(0, 2).join("/")} me={me} />
    </>
  );
}

function Page({ me }: Pick<Account, "me">): JSX.Element {
  const [error, retry] = useErrorBoundary();
  const [section, id, tab] = route.value.path;
  if (error) return <Failure error={error} retry={retry} />;
  const sandbox = (section === "sandboxes" && id) || me.sandbox;
  return sandbox ? <SandboxPage id={sandbox} tab={tab} /> : <Home />;
}
