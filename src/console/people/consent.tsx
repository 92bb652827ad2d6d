import type { JSX } from "preact";
import type { ConsentRequest, Scope } from "../../protocol/api/consent.ts";
import { signedIn } from "../state/account.ts";
import { useRead } from "../state/query.ts";
import { route } from "../state/route.ts";
import { useTitle } from "../state/title.ts";
import { Button } from "../ui/button.tsx";
import { Field, SelectField } from "../ui/fields.tsx";
import { Form, type Submit } from "../ui/form.tsx";
import { Loaded, Notice } from "../ui/states.tsx";

const ACCESS: Record<Scope, string> = {
  read: "Read only: files, diffs and results",
  work: "Work: also run commands and tasks",
};

/** Where a person decides what an MCP client gets. It calls the API with the console's token, so no other site can. */
export function Consent(): JSX.Element {
  const { request = "" } = route.value.params;
  const asked = useRead(["consent", request], () => signedIn().paddock.getConsentRequest({ request }));
  useTitle("Connect an MCP client");
  return (
    <main class="gate stack">
      <h1>Connect an MCP client?</h1>
      <Loaded query={asked}>{(data) => <Question key={request} request={request} {...data} />}</Loaded>
    </main>
  );
}

function Question({ request, ...asked }: ConsentRequest & { request: string }): JSX.Element {
  const { name, publisher, destination, isLocal, scopes, refusalUrl } = asked;
  const { paddock, me } = signedIn();
  const choices = Object.fromEntries(scopes.map((scope) => [scope, ACCESS[scope]]));
  const allow: Submit = async ({ scope, sandbox }, idempotencyKey) => {
    const { redirectUrl } = await paddock.giveConsent({ request, scope: scope as Scope, sandbox, idempotencyKey });
    location.replace(redirectUrl);
  };
  return (
    <>
      <p class="verbatim">
        A client {publisher && `from ${publisher} `}that calls itself “<bdi>{name}</bdi>” asks to act as you in{" "}
        <b>{me.owner}</b>.
      </p>
      <Notice tone="warn">
        The access goes to {isLocal && "a program on this computer, at "}
        <b class="verbatim">{destination}</b>. Allow it only if you have just asked that client to connect.
      </Notice>
      <Form verb="Allow access" kind="primary" onSubmit={allow}>
        <SelectField name="scope" label="It may" choices={choices} usual="read" />
        <Field label="Only in this sandbox" name="sandbox" placeholder="Leave empty for all sandboxes and tasks" />
      </Form>
      <Button onClick={() => location.replace(refusalUrl)}>Refuse</Button>
      <small>It cannot change your team's settings. You can revoke it under Settings, Tokens.</small>
    </>
  );
}
