import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { CreatedToken, Token } from "../../protocol/api/owners.ts";
import { DAY_MS } from "../../protocol/limits/units.ts";
import { role as roleField } from "../../protocol/roles.ts";
import { may, signedIn } from "../state/account.ts";
import { ignoreMissing } from "../state/connection.ts";
import { POLLED, useList } from "../state/query.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Badge } from "../ui/badge.tsx";
import { Field, SelectField } from "../ui/fields.tsx";
import { Form, type Submit } from "../ui/form.tsx";
import { Row, Rows } from "../ui/rows.tsx";
import { Empty, Notice } from "../ui/states.tsx";
import { when } from "../ui/time.tsx";
import { RoleSelect } from "./roles.tsx";

const LIFETIMES = { 7: "in 7 days", 90: "in 90 days", 365: "in a year", "": "never" };

const NONE = (
  <Empty icon="terminal" title="No tokens">
    A token lets a script or an MCP client call Paddock.
  </Empty>
);

export function Tokens(): JSX.Element {
  const { paddock, me } = signedIn();
  const tokens = useList(["tokens"], paddock.listTokens, POLLED);
  const [made, setMade] = useState<CreatedToken>();
  const create: Submit = async ({ name, person, role, days }, idempotencyKey) => {
    const expiresInMs = days ? Number(days) * DAY_MS : undefined;
    setMade(await paddock.createToken({ name, person, role: roleField.parse(role), expiresInMs, idempotencyKey }));
  };
  return (
    <>
      <Form verb="Create token" draft="token" kind="primary" class="card" onSubmit={create}>
        <Field label="Name" name="name" placeholder="What it is for" required />
        {may("admin") && <Field label="Person" name="person" type="email" placeholder={me.person ?? "Nobody"} />}
        <Field label="Role">
          <RoleSelect usual="member" />
        </Field>
        <SelectField name="days" label="Expires" choices={LIFETIMES} usual="90" />
      </Form>
      {made && tokens.data?.some(({ id }) => id === made.id) && (
        <Notice tone="warn">
          Copy the token now, as it is shown only once: <code class="secret">{made.token}</code>
        </Notice>
      )}
      <Rows query={tokens} label="Tokens" class="card" empty={NONE}>
        {(token) => <TokenRow key={token.id} {...token} />}
      </Rows>
    </>
  );
}

function TokenRow(token: Token): JSX.Element {
  const { id, name = id, person, role, signIn, client, sandbox, lastUsedAt, expiresAt } = token;
  const kind = client ? `an MCP client at ${client}` : signIn && "a sign-in";
  const used = when("used", lastUsedAt) ?? "never used";
  const facts = [person, kind, sandbox && "for one sandbox", used, when("expires", expiresAt)];
  return (
    <Row title={name} facts={facts}>
      <Badge>{role}</Badge>
      <ActionButton
        verb="Revoke"
        run={() => signedIn().paddock.revokeToken({ id }).catch(ignoreMissing)}
        question={`Revoke ${name}?`}
      >
        Its streams, terminals and previews end with it, and so does every token that was made with it.
      </ActionButton>
    </Row>
  );
}
