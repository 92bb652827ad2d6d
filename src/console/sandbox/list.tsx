import type { JSX } from "preact";
import type { SandboxSummary } from "../../protocol/api/sandboxes.ts";
import { shortened } from "../../protocol/plain-text.ts";
import { repositoryName } from "../../protocol/repository-url.ts";
import { CheckpointRow } from "../panels/checkpoint-row.tsx";
import { signedIn } from "../state/account.ts";
import { POLLED, useList } from "../state/query.ts";
import { sandboxLink } from "../state/route.ts";
import { Badge } from "../ui/badge.tsx";
import { Row, Rows } from "../ui/rows.tsx";
import { Empty } from "../ui/states.tsx";
import { OnlyMine, onlyMine, whose } from "../ui/whose.tsx";
import { SandboxForm } from "./form.tsx";

const ABOUT_CHARS = 120;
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
        {(sandbox) => <SandboxRow key={sandbox.id} {...sandbox} />}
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

function SandboxRow(sandbox: SandboxSummary): JSX.Element {
  const { id, name, state, repo, labels, failure, createdAt, waitingRequests } = sandbox;
  const about =
    failure ??
    labels.task ??
    Object.entries(labels)
      .map((label) => label.join("="))
      .join("  ");
  const facts = [repo && repositoryName(repo.url), ...whose(sandbox), shortened(about, ABOUT_CHARS)];
  return (
    <Row title={name} href={sandboxLink(id)} facts={facts} at={createdAt}>
      <Badge>{waitingRequests ? "needs you" : state}</Badge>
    </Row>
  );
}
