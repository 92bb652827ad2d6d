import type { ComponentChildren, JSX } from "preact";
import type { Checkpoint } from "../../protocol/api/checkpoints.ts";
import { size } from "../../protocol/quantities.ts";
import { TASK_LABEL } from "../../protocol/tasks/task.ts";
import { signedIn } from "../state/account.ts";
import { ignoreMissing } from "../state/connection.ts";
import { go, sandboxLink, taskLink } from "../state/route.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { moment } from "../ui/format.ts";
import { Row } from "../ui/rows.tsx";
import { when } from "../ui/time.tsx";

interface Props {
  readonly checkpoint: Checkpoint;
  /** What its forks are named after. */
  readonly stem?: string | undefined;
  readonly remark?: string | undefined;
  /** The hosts that its sandbox allows today. */
  readonly allowedNow?: string[];
  readonly children?: ComponentChildren;
}

export function titleOf({ name, createdAt }: Checkpoint): string {
  return name ?? moment(createdAt);
}

export function CheckpointRow({ checkpoint, stem, remark, allowedNow, children }: Props): JSX.Element {
  const { paddock } = signedIn();
  const { id, createdAt, sizeBytes, metadata } = checkpoint;
  const task = metadata[TASK_LABEL];
  const title = titleOf(checkpoint);

  async function fork(idempotencyKey: string): Promise<void> {
    const start = (stem ?? checkpoint.name ?? "sandbox").slice(0, 64).toWellFormed();
    const name = `${start}-fork-${idempotencyKey.slice(0, 4)}`;
    go(sandboxLink((await paddock.createSandbox({ from: id, name, idempotencyKey })).id));
  }
  const remove = (): Promise<unknown> => paddock.deleteCheckpoint({ id }).catch(ignoreMissing);
  return (
    <Row title={title} facts={[when("taken", createdAt), size(sizeBytes), remark]}>
      <ActionButton verb="Fork" icon="branch" needs="manager" run={fork} question={`Fork “${title}”?`} harmless>
        <Reach checkpoint={checkpoint} allowedNow={allowedNow} />
      </ActionButton>
      {children}
      <ActionButton verb="Delete" kind="quiet" needs="manager" run={remove} question={`Delete “${title}”?`}>
        {task && (
          <p>
            <a href={taskLink(task)}>A task</a> starts from it, and others may share it. Their next check or delivery
            fails, and one with no repository cannot go on.
          </p>
        )}
        Sandboxes that were forked from it are not affected.
      </ActionButton>
    </Row>
  );
}

function Reach({ checkpoint, allowedNow }: { checkpoint: Checkpoint; allowedNow: string[] | undefined }): JSX.Element {
  const { rules, keepDefaults, allow = [] } = checkpoint.egress ?? {};
  return (
    <>
      <p>The fork is a new sandbox, which can reach what this one could when the checkpoint was taken:</p>
      <ul>
        {rules?.map((rule) => (
          <li key={rule}>What the rule “{rule}” allows</li>
        ))}
        {(!rules || keepDefaults) && <li>The model providers, the package registries and its own repositories</li>}
        {allow.map((host) => (
          <li key={host}>
            <code>{host === "*" ? "The whole public internet" : host}</code>
            {allowedNow?.includes(host) === false && <b class="removed"> (you have since stopped allowing this)</b>}
          </li>
        ))}
      </ul>
    </>
  );
}
