import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { AuditEntry } from "../../protocol/api/egress.ts";
import { useSandbox } from "../sandbox/context.ts";
import { POLL_MS, useList, useRead } from "../state/query.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { count } from "../ui/format.ts";
import { Badge, Empty, Loaded, Notice } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";

export function Network(): JSX.Element {
  const { sandbox, record, canManage } = useSandbox();
  const [deniedOnly, setDeniedOnly] = useState(false);
  const audit = useList(
    [record.id, "audit", deniedOnly],
    (paging) => sandbox.audit({ ...paging, decision: deniedOnly ? "denied" : undefined }),
    { refetchInterval: POLL_MS },
  );
  const allowed = record.egress.allow ?? [];

  async function setAllowed(host: string, isAllowed: boolean): Promise<void> {
    await (isAllowed ? sandbox.allowHosts({ hosts: [host] }) : sandbox.disallowHosts({ hosts: [host] }));
  }

  // A request that a rule refused, for its method or its path, is no matter of an unknown host.
  const canAllow = ({ decision, rule, host }: AuditEntry): boolean =>
    canManage && decision === "denied" && rule === undefined && !host.includes("*") && !allowed.includes(host);

  return (
    <>
      <div class="toolbar">
        <div class="row grow wrap">
          <small>{allowed.length === 0 ? "Only what its rules allow gets out." : "Also allowed:"}</small>
          {allowed.map((host) => (
            <span key={host} class="chip">
              {host}
              {canManage && (
                <ActionButton
                  kind="quiet"
                  icon="cross"
                  label={`Stop allowing ${host}`}
                  run={() => setAllowed(host, false)}
                />
              )}
            </span>
          ))}
        </div>
        <label class="check">
          <input type="checkbox" onChange={(event) => setDeniedOnly(event.currentTarget.checked)} /> Denied only
        </label>
      </div>
      <Dropped />
      <Loaded query={audit}>
        {(items) =>
          items.length === 0 ? (
            <Empty icon="globe" title={deniedOnly ? "Nothing was denied" : "No requests yet"}>
              Every request that the sandbox makes is listed here, allowed or not.
            </Empty>
          ) : (
            <ul class="rows dense" aria-label="Requests">
              {items.map((entry) => (
                <li key={entry.id}>
                  <code class="method">{entry.method}</code>
                  <div class="grow">
                    {/* The host is never cut: its end says whose it is. */}
                    <code class="address">
                      <b>{entry.host}</b>
                      <span class="clip" title={entry.path}>
                        {entry.path}
                      </span>
                    </code>
                    {entry.reason && (
                      <small class="clip" title={entry.reason}>
                        {entry.reason}
                      </small>
                    )}
                  </div>
                  {canAllow(entry) && (
                    <ActionButton label={`Allow ${entry.host}`} run={() => setAllowed(entry.host, true)}>
                      Allow
                    </ActionButton>
                  )}
                  {entry.decision === "allowed" && (
                    <small>{[entry.rule, entry.status].filter(Boolean).join(" · ")}</small>
                  )}
                  <Badge tone={entry.decision === "allowed" ? "good" : "bad"}>
                    {entry.decision}
                    {entry.count && ` ×${count(entry.count)}`}
                  </Badge>
                  <Time at={entry.at} />
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </>
  );
}

function Dropped(): JSX.Element | null {
  const { sandbox, record } = useSandbox();
  const dropped = useRead([record.id, "audit", "dropped"], () => sandbox.audit({ limit: 1 })).data?.dropped;
  if (!dropped) return null;
  const total = dropped.reduce((sum, each) => sum + each.count, 0);
  return <Notice tone="warn">The log is full, and has only counted {count(total)} more requests.</Notice>;
}
