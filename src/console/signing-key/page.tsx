import type { JSX } from "preact";
import type { SigningKey } from "../../protocol/api/signing-key.ts";
import { signedIn } from "../state/account.ts";
import { ignoreMissing } from "../state/connection.ts";
import { POLLED, useRead } from "../state/query.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Card } from "../ui/cards.tsx";
import { Field } from "../ui/fields.tsx";
import { Form, type Submit } from "../ui/form.tsx";
import { Empty, Loaded } from "../ui/states.tsx";

export function Signing(): JSX.Element {
  const { paddock } = signedIn();
  const signing = useRead(
    ["signing key"],
    async () => ({ key: await paddock.getSigningKey().catch(ignoreMissing) }),
    POLLED,
  );
  const make: Submit = ({ name = "", email = "" }) => paddock.createSigningKey({ committer: { name, email } });

  return (
    <Loaded query={signing}>
      {({ key }) => (
        <>
          {key ? (
            <PublicKey {...key} />
          ) : (
            <Empty icon="branch" title="Commits are not signed">
              With a key, Paddock signs the commits that it makes, so that a protected branch accepts them.
            </Empty>
          )}
          <Form verb="Sign as this committer" needs="admin" kind="primary" draft="signing" onSubmit={make} class="card">
            <Field label="Committer's name" name="name" placeholder="Acme bot" required />
            <Field
              label="Address of its account on the git host"
              name="email"
              placeholder="bot@acme.example"
              class="wide"
              required
            />
          </Form>
        </>
      )}
    </Loaded>
  );
}

function PublicKey({ publicKey, committer }: SigningKey): JSX.Element {
  const remove = (
    <ActionButton
      verb="Delete key"
      needs="admin"
      run={() => signedIn().paddock.deleteSigningKey().catch(ignoreMissing)}
      question="Delete the signing key?"
    >
      New commits are not signed, and it cannot be brought back.
    </ActionButton>
  );
  return (
    <Card title={`${committer.name} <${committer.email}>`} controls={remove}>
      <code class="secret verbatim">{publicKey}</code>
      <small>On the git host, add this as a signing key of the account that has that address.</small>
    </Card>
  );
}
