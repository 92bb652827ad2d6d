import type { JSX } from "preact";
import type { Checkpoint } from "../../protocol/api/checkpoints.ts";
import { useSandbox } from "../sandbox/context.ts";
import { POLL_MS, useList } from "../state/query.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { CheckpointRow, titleOf } from "./checkpoint-row.tsx";
import { QuickForm } from "./quick-form.tsx";

export function Checkpoints(): JSX.Element {
  const { sandbox, record, canWrite } = useSandbox();
  // A checkpoint belongs to the owner, so its deletion is not among the sandbox's events.
  const checkpoints = useList([record.id, "checkpoints"], sandbox.listCheckpoints, { refetchInterval: POLL_MS });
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

function Row(checkpoint: Checkpoint): JSX.Element {
  const { sandbox, record, canWrite } = useSandbox();
  return (
    <CheckpointRow checkpoint={checkpoint} stem={record.name} allowedNow={record.egress.allow ?? []}>
      {canWrite && (
        <ActionButton
          run={(idempotencyKey) => sandbox.rollBack({ checkpoint: checkpoint.id, idempotencyKey })}
          confirm={{
            question: `Roll back to ${titleOf(checkpoint)}?`,
            consequence: "Whatever runs is ended, and later changes are lost unless another checkpoint holds them.",
          }}
        >
          Roll back
        </ActionButton>
      )}
    </CheckpointRow>
  );
}
