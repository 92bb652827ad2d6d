import type { JSX } from "preact";
import type { SandboxSummary } from "../../protocol/api/sandboxes.ts";
import { CheckpointRow } from "../panels/checkpoint-row.tsx";
import { signedIn } from "../state/account.ts";
import { POLL_MS, useList } from "../state/query.ts";
import { sandboxLink } from "../state/route.ts";
import { useTitle } from "../state/title.ts";
import { StateBadge } from "../ui/state-badge.tsx";
import { Badge, Empty, Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { SandboxForm } from "./sandbox-form.tsx";

export function Home(): JSX.Element {
  const { paddock, me } = signedIn();
  const sandboxes = useList(["sandboxes"], paddock.listSandboxes, { refetchInterval: POLL_MS });
  const checkpoints = useList(["checkpoints"], paddock.listAllCheckpoints, { refetchInterval: POLL_MS });
  const nameOf = (sandbox: string): string | undefined => sandboxes.data?.find(({ id }) => id === sandbox)?.name;
  const unlisted = sandboxes.data && !sandboxes.more ? "its sandbox is deleted" : undefined;
  useTitle("Sandboxes");
  return (
    <main class="home">
      <h1>Sandboxes</h1>
      {!me.readOnly && <SandboxForm />}
      <div class="card">
        <Loaded query={sandboxes}>
          {(items) =>
            items.length === 0 ? (
              <Empty icon="fence" title="No sandboxes yet">
                A sandbox is a machine for you and an agent to work in. Each task makes its own.
              </Empty>
            ) : (
              <ul class="rows" aria-label="Sandboxes">
                {items.map((sandbox) => (
                  <Row key={sandbox.id} {...sandbox} />
                ))}
              </ul>
            )
          }
        </Loaded>
      </div>
      {!!checkpoints.data?.length && (
        <>
          <h2>Checkpoints</h2>
          <div class="card">
            <Loaded query={checkpoints}>
              {(items) => (
                <ul class="rows" aria-label="Checkpoints">
                  {items.map((each) => (
                    <CheckpointRow
                      key={each.id}
                      checkpoint={each}
                      stem={nameOf(each.sandbox)}
                      remark={nameOf(each.sandbox) ?? unlisted}
                    />
                  ))}
                </ul>
              )}
            </Loaded>
          </div>
        </>
      )}
    </main>
  );
}

function Row({ id, name, state, labels, failure, createdAt, waitingRequests }: SandboxSummary): JSX.Element {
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
        {about && <small class="clip">{about}</small>}
      </div>
      {waitingRequests ? <Badge tone="warn">needs you</Badge> : <StateBadge state={state} />}
      <Time at={createdAt} />
    </li>
  );
}
