import type { JSX } from "preact";
import { forAllOwners, keyAdvice } from "../../client/secret-key.ts";
import { signedIn } from "../state/account.ts";
import { useRead } from "../state/query.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Card } from "../ui/cards.tsx";
import { Row } from "../ui/rows.tsx";
import { Loaded } from "../ui/states.tsx";

export function SecretKey(): JSX.Element {
  const { paddock } = signedIn();
  const report = useRead(["secret key"], () => forAllOwners(paddock.checkSecretKey));
  const rotate = <ActionButton verb="Rotate" needs="deployment" run={() => forAllOwners(paddock.rotateSecretKey)} />;
  return (
    <Loaded query={report}>
      {(found) => (
        <Card title="Stored secrets" controls={rotate}>
          <p role="status">{keyAdvice(found)}</p>
          {found.unreadable.length > 0 && (
            <ul class="rows dense" aria-label="Secrets that do not open">
              {found.unreadable.map(({ owner, what }) => (
                <Row key={`${owner} ${what}`} title={what} facts={[owner]} />
              ))}
            </ul>
          )}
          {!found.rotating && (
            <small>
              To change the key, first set the Worker secret PADDOCK_NEXT_SECRET_KEY to a long random value. Then
              rotate.
            </small>
          )}
        </Card>
      )}
    </Loaded>
  );
}
