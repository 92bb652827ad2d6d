import type { JSX } from "preact";
import type { Checkpoint } from "../../protocol/api/checkpoints.ts";
import { useSandbox } from "../sandbox/context.ts";
import { POLLED, useList } from "../state/query.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Form, type Submit } from "../ui/form.tsx";
import { Rows } from "../ui/rows.tsx";
import { Empty } from "../ui/states.tsx";
import { CheckpointRow, titleOf } from "./checkpoint-row.tsx";

const NONE = (
  <Empty icon="flag" title="No checkpoints">
    A checkpoint keeps the sandbox as it is now. Roll back to it, or fork it to try another way.
  </Empty>
);

export function Checkpoints(): JSX.Element {
  const { sandbox, record } = useSandbox();
  // A checkpoint belongs to the owner, so its deletion is not among the sandbox's events.
  const checkpoints = useList([record.id, "checkpoints"], sandbox.listCheckpoints, POLLED);
  const take: Submit = ({ name }, idempotencyKey) => sandbox.createCheckpoint({ name, idempotencyKey });
  return (
    <>
      <Form verb="Take checkpoint" class="toolbar" draft={`${record.id}.checkpoint`} onSubmit={take}>
        <input name="name" class="grow" aria-label="Checkpoint name" placeholder="A name, if you like" />
      </Form>
      <Rows query={checkpoints} label="Checkpoints" empty={NONE}>
        {(checkpoint) => <OwnRow key={checkpoint.id} {...checkpoint} />}
      </Rows>
    </>
  );
}

function OwnRow(checkpoint: Checkpoint): JSX.Element {
  const { sandbox, record } = useSandbox();
  return (
    <CheckpointRow checkpoint={checkpoint} stem={record.name} allowedNow={record.egress.allow ?? []}>
      <ActionButton
        verb="Roll back"
        run={(idempotencyKey) => sandbox.rollBack({ checkpoint: checkpoint.id, idempotencyKey })}
        question={`Roll back to “${titleOf(checkpoint)}”?`}
      >
        Whatever runs is ended, and later changes are lost unless another checkpoint holds them.
      </ActionButton>
    </CheckpointRow>
  );
}
