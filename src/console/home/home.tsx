import type { JSX } from "preact";
import type { SandboxSummary } from "../../protocol/api/sandboxes.ts";
import { repositoryName } from "../../protocol/repository-url.ts";
import { CheckpointRow } from "../panels/checkpoint-row.tsx";
import { signedIn } from "../state/account.ts";
import { POLLED, useList } from "../state/query.ts";
import { sandboxLink } from "../state/route.ts";
import { Rows } from "../ui/rows.tsx";
import { StateBadge } from "../ui/state-badge.tsx";
import { Badge, Empty } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { OnlyMine, onlyMine, whose } from "../ui/whose.tsx";
import { SandboxForm } from "./sandbox-form.tsx";

const NONE = (
  <Empty icon="fence" title="No sandboxes yet">
    A sandbox is a machine for you and an agent to work in. Each task makes its own.
  </Empty>
);

export function Sandboxes(): JSX.Element {
  const { paddock } = signedIn();
  const mine = onlyMine();
  const sandboxes = useList(["sandboxes", { mine }], (paging) => paddock.listSandboxes({ mine, ...paging }), POLLED);
  const checkpoints = useList(["checkpoints"], paddock.listAllCheckpoints, POLLED);
  const nameOf = (sandbox: string): string | undefined => sandboxes.data?.find(({ id }) => id === sandbox)?.name;
  const unlisted = sandboxes.data && !sandboxes.more && !mine ? "its sandbox is deleted" : undefined;

  return (
    <>
      <SandboxForm />
      <OnlyMine />
      <Rows query={sandboxes} label="Sandboxes" class="card" empty={NONE}>
        {(sandbox) => <Row key={sandbox.id} {...sandbox} />}
      </Rows>
      {!!checkpoints.data?.length && <h2>Checkpoints</h2>}
      <Rows query={checkpoints} label="Checkpoints" class="card">
        {(each) => (
          <CheckpointRow
            key={each.id}
            checkpoint={each}
            stem={nameOf(each.sandbox)}
            remark={nameOf(each.sandbox) ?? unlisted}
          />
        )}
      </Rows>
    </>
  );
}

function Row(sandbox: SandboxSummary): JSX.Element {
  const { id, name, state, repo, labels, failure, createdAt, waitingRequests } = sandbox;
  const { task, ...others } = labels;
  const about =
    failure ??
    task ??
    Object.entries(others)
      .map((label) => label.join("="))
      .join("  ");
  return (
    <li class="linked">
      <div class="grow">
        <a href={sandboxLink(id)}>{name}</a>
        <small class="clip">
          {[repo && repositoryName(repo.url), ...whose(sandbox), about].filter(Boolean).join(" · ")}
        </small>
      </div>
      {waitingRequests ? <Badge tone="warn">needs you</Badge> : <StateBadge state={state} />}
      <Time at={createdAt} />
    </li>
  );
}
