import type { JSX } from "preact";
import { hasIdentityProvider } from "../client/sign-in.ts";
import { DEFAULT_OWNER } from "../protocol/api/owners.ts";
import { type Account, adopt, offered, rightsOf, signIn, signInProblem } from "./state/account.ts";
import { lastOwner, leaveForProvider } from "./state/provider.ts";
import { type Read, useRead } from "./state/query.ts";
import { route } from "./state/route.ts";
import { Button } from "./ui/button.tsx";
import { Field } from "./ui/fields.tsx";
import { Form, type Submit } from "./ui/form.tsx";
import { Problem } from "./ui/states.tsx";

export function SignIn(): JSX.Element {
  const enter: Submit = ({ token = "" }) => signIn(token);
  const { data: hasProvider, error } = useHasProvider();

  return (
    <main class="gate stack">
      <h1>Sign in to Paddock</h1>
      <Problem error={signInProblem.value ?? error} />
      {hasProvider && <ProviderForm />}
      {!hasProvider && (
        <p>
          Open the link that <code>npm start</code> prints.
        </p>
      )}
      <p>Or paste a token. It is kept in this browser only.</p>
      <Form verb="Sign in" kind={hasProvider ? "plain" : "primary"} onSubmit={enter}>
        <Field label="Token" name="token" type="password" autocomplete="off" required autofocus />
      </Form>
    </main>
  );
}

function ProviderForm(): JSX.Element {
  const usual = route.value.params.owner ?? lastOwner() ?? DEFAULT_OWNER;
  return (
    <Form verb="Sign in as yourself" kind="primary" onSubmit={({ owner = usual }) => leaveForProvider(owner)}>
      <Field label="Owner (your team's name)" name="owner" defaultValue={usual} required />
    </Form>
  );
}

/** Anyone can send a link, and work done under a stranger's token would be theirs to read. */
export function SwitchSignIn({ from, to }: { from: Account; to: Account }): JSX.Element {
  const isStranger = from.me.owner !== to.me.owner;
  return (
    <main class="gate stack">
      <h1>{isStranger ? "Switch owner?" : "Replace your sign-in?"}</h1>
      <p>
        You are signed in as <b>{rightsOf(from)}</b>. This link signs in as <b>{rightsOf(to)}</b>
        {isStranger ? ", who can see all that you then do." : ", in every tab of this browser."}
      </p>
      <div class="row">
        <Button kind="primary" onClick={() => (offered.value = undefined)}>
          Stay
        </Button>
        <Button busy={false} onClick={() => adopt(to)}>
          Switch
        </Button>
      </div>
    </main>
  );
}

export function useHasProvider(): Read<boolean> {
  return useRead(["provider"], () => hasIdentityProvider(location.origin));
}
