import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { may, signedIn } from "../state/account.ts";
import { POLLED, useRead } from "../state/query.ts";
import { useParam } from "../state/route.ts";
import { Card } from "../ui/cards.tsx";
import { Download } from "../ui/download.tsx";
import { Field } from "../ui/fields.tsx";
import { Form, type Submit } from "../ui/form.tsx";
import { Loaded } from "../ui/states.tsx";

/** Of the owner that is signed in, or of one that the admin token has picked on the Owners page. */
export function OwnerData(): JSX.Element {
  const { paddock, me } = signedIn();
  const [picked] = useParam("owner");
  const owner = (may("deployment") && picked) || me.owner;
  const deletion = useRead(["deletion", owner], () => paddock.getOwnerDeletion({ owner }), POLLED);
  const [deleted, setDeleted] = useState<string>();
  const remove: Submit = async (_values, _key, typed) => {
    await paddock.deleteOwner({ owner, confirm: String(typed.get("confirm")) });
    await deletion.refetch();
    setDeleted(owner);
  };
  const save = <Download text="Export" name={`${owner}.tar`} read={() => paddock.exportOwner({ owner })} />;

  return (
    <Loaded query={deletion}>
      {({ deleting, step, problem }) =>
        deleting ? (
          <Card title={`Deleting ${owner}`}>
            <p role="status">
              Its {step} are being deleted. This goes on if you leave. {problem && `Trying again: ${problem}`}
            </p>
          </Card>
        ) : deleted === owner ? (
          <Card title={`Deleted ${owner}`}>
            <p role="status">Nothing of it is left, and its name is free.</p>
          </Card>
        ) : (
          <>
            <Card title={`Export the owner “${owner}”`} controls={save}>
              <p>
                One tar archive has every task, conversation, diff, workspace and record, and no stored credential. Its
                last file, manifest.json, lists anything that could not be read. For many gigabytes, use{" "}
                <code>paddock owners export</code>.
              </p>
            </Card>
            <Card title={`Delete the owner “${owner}”`}>
              <p>This deletes every task, sandbox, rule, token and record. It cannot be stopped or undone.</p>
              <Form verb="Delete everything" kind="danger" needs="admin" onSubmit={remove}>
                <Field label="Type the owner's name" name="confirm" autocomplete="off" required />
              </Form>
            </Card>
          </>
        )
      }
    </Loaded>
  );
}
