import type { JSX } from "preact";
import type { Checkpoint } from "../../protocol/api/checkpoints.ts";
import { size } from "../../protocol/quantities.ts";
import { useSandbox } from "../sandbox/context.ts";
import { signedIn } from "../state/account.ts";
import { ignoreMissing } from "../state/connection.ts";
import { useList } from "../state/query.ts";
import { sandboxLink } from "../state/route.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { moment } from "../ui/format.ts";
import { Empty, Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { QuickForm } from "./quick-form.tsx";

export function Checkpoints(): JSX.Element {
  const { sandbox, record, canWrite } = useSandbox();
  const checkpoints = useList([record.id, "checkpoints"], sandbox.listCheckpoints);
  return (
    <>
      {canWrite && (
        <QuickForm
          verb="Take checkpoint"
          run={({ name }, idempotencyKey) => sandbox.createCheckpoint({ name, idempotencyKey })}
        >
          <input name="name" class="grow" aria-label="Checkpoint name" placeholder="A name, if you like" />
        </QuickForm>
      )}
      <Loaded query={checkpoints}>
        {(items) =>
          items.length === 0 ? (
            <Empty icon="flag" title="No checkpoints">
              A checkpoint keeps the sandbox as it is now. Roll back to it, or fork it to try another way.
            </Empty>
          ) : (
            <ul class="rows">
              {items.map((checkpoint) => (
                <Row key={checkpoint.id} {...checkpoint} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </>
  );
}

function Row({ id, name, createdAt, sizeBytes }: Checkpoint): JSX.Element {
  const { paddock } = signedIn();
  const { sandbox, record, canWrite, canManage } = useSandbox();
  const title = name ?? moment(createdAt);
  async function fork(idempotencyKey: string): Promise<void> {
    const forkName = `${record.name.slice(0, 64).toWellFormed()}-fork-${idempotencyKey.slice(0, 4)}`;
    location.hash = sandboxLink((await paddock.createSandbox({ from: id, name: forkName, idempotencyKey })).id);
  }
  return (
    <li>
      <div class="grow">
        <b class="clip">{title}</b>
        <small>
          <Time at={createdAt} /> · {size(sizeBytes)}
        </small>
      </div>
      {canManage && (
        <ActionButton icon="branch" run={fork}>
          Fork
        </ActionButton>
      )}
      {canWrite && (
        <ActionButton
          run={() => sandbox.rollBack({ checkpoint: id })}
          confirm={{
            question: `Roll back to ${title}?`,
            consequence: "Whatever runs is ended, and later changes are lost unless another checkpoint holds them.",
          }}
        >
          Roll back
        </ActionButton>
      )}
      {canManage && (
        <ActionButton
          kind="quiet"
          run={() => paddock.deleteCheckpoint({ id }).catch(ignoreMissing)}
          confirm={{
            question: `Delete ${title}?`,
            consequence: "Sandboxes that were forked from it are not affected.",
          }}
        >
          Delete
        </ActionButton>
      )}
    </li>
  );
}
