import type { JSX } from "preact";
import type { EgressRule } from "../../protocol/api/egress.ts";
import { signedIn } from "../state/account.ts";
import { POLLED, useList } from "../state/query.ts";
import { Badge } from "../ui/badge.tsx";
import { Row, Rows } from "../ui/rows.tsx";
import { when } from "../ui/time.tsx";

export function Rules(): JSX.Element {
  const rules = useList(["rules"], listed, POLLED);
  return (
    <>
      <p>
        A rule lets sandboxes reach some hosts, and may hold a credential for them. Set one with{" "}
        <code>paddock rules set</code>, or sign one in with <code>paddock login</code>.
      </p>
      <Rows query={rules} label="Rules" class="card">
        {(rule) => <RuleRow key={rule.name} {...rule} />}
      </Rows>
    </>
  );
}

/** Those that hold a credential come first, as only they can need attention. */
async function listed(): Promise<{ items: EgressRule[] }> {
  const { items } = await signedIn().paddock.listEgressRules();
  return { items: items.toSorted((a, b) => Number(!a.credential) - Number(!b.credential)) };
}

function RuleRow({ name, hosts, byDefault, credential, needsGrant, login, subscriber }: EgressRule): JSX.Element {
  const isEnded = login?.state === "ended";
  const facts = [
    hosts.join(", "),
    byDefault && "carried by default",
    subscriber && `a subscription, only for ${subscriber}`,
    when(`signed in at ${login?.server}`, login?.signedInAt),
    when("refreshed", login?.refreshedAt),
    isEnded && <code key="command">paddock login {name}</code>,
  ];
  return (
    <Row title={name} facts={facts}>
      {login && <Badge tone={isEnded ? "bad" : "good"}>{isEnded ? "sign in again" : "signed in"}</Badge>}
      {!login && credential && <Badge>has a key</Badge>}
      {needsGrant && <Badge tone="warn">needs a grant</Badge>}
    </Row>
  );
}
