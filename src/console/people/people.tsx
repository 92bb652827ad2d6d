import type { JSX } from "preact";
import { kindOf, type Person } from "../../protocol/api/people.ts";
import { role as roleField } from "../../protocol/roles.ts";
import { useHasProvider } from "../sign-in.tsx";
import { may, signedIn } from "../state/account.ts";
import { ignoreMissing } from "../state/connection.ts";
import { POLLED, useList } from "../state/query.ts";
import { link } from "../state/route.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Badge } from "../ui/badge.tsx";
import { Field } from "../ui/fields.tsx";
import { Form, type Values } from "../ui/form.tsx";
import { Row, Rows } from "../ui/rows.tsx";
import { Empty } from "../ui/states.tsx";
import { when } from "../ui/time.tsx";
import { RoleSelect } from "./roles.tsx";

const NONE = (
  <Empty icon="fence" title="Nobody can sign in yet">
    A viewer reads. A member also runs tasks and sandboxes. An admin also manages people, rules and policy.
  </Empty>
);

function put({ who = "", role }: Values): Promise<Person> {
  return signedIn().paddock.putPerson({ who, role: roleField.parse(role) });
}

export function People(): JSX.Element {
  const { paddock, me } = signedIn();
  const people = useList(["people"], paddock.listPeople, POLLED);
  const hasProvider = useHasProvider().data;
  return (
    <>
      <Form verb="Add" draft="person" needs="admin" kind="primary" class="card" onSubmit={put}>
        <Field label="Who" name="who" class="wide" placeholder="ann@acme.com, @acme.com or group:developers" required />
        <Field label="Role">
          <RoleSelect usual="member" />
        </Field>
      </Form>
      <Rows query={people} label="People" class="card" empty={NONE}>
        {(person) => <PersonRow key={person.who} {...person} />}
      </Rows>
      {hasProvider && (
        <small>
          They sign in at <code class="secret">{`${location.origin}/${link([], { owner: me.owner })}`}</code>
        </small>
      )}
      {hasProvider === false && <small>This deployment has no identity provider, so each person needs a token.</small>}
    </>
  );
}

function PersonRow({ who, role, through, name, signedInAt }: Person): JSX.Element {
  const facts = [
    name,
    through && `through ${through === "token" ? "a token" : through}`,
    when("signed in", signedInAt),
  ];
  const whose = kindOf(who) === "address" ? "Their" : "For everyone who has no other role, all";
  return (
    <Row title={who} facts={facts}>
      {!(role && may("admin")) && <Badge>{role ?? "removed"}</Badge>}
      <Form
        key={role}
        verb={role ? "Change" : "Let in again"}
        needs="admin"
        class="row"
        onSubmit={(values) => put({ ...values, who })}
      >
        <RoleSelect usual={role ?? "viewer"} />
      </Form>
      {role && (
        <ActionButton
          verb="Remove"
          needs="admin"
          run={() => signedIn().paddock.removePerson({ who }).catch(ignoreMissing)}
          question={`Remove ${who}?`}
        >
          {`${whose} tokens, terminals and previews end at once. Their tasks and sandboxes stay.`}
        </ActionButton>
      )}
    </Row>
  );
}
