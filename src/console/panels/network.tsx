import type { JSX } from "preact";
import type { AuditEntry } from "../../protocol/api/egress.ts";
import { count } from "../../protocol/quantities.ts";
import { useSandbox } from "../sandbox/context.ts";
import { POLLED, useList, useRead } from "../state/query.ts";
import { useParam } from "../state/route.ts";
import { Badge } from "../ui/badge.tsx";
import { Checkbox } from "../ui/fields.tsx";
import { Hosts } from "../ui/hosts.tsx";
import { Rows } from "../ui/rows.tsx";
import { Empty, Notice } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";

export function Network(): JSX.Element {
  const { sandbox, record } = useSandbox();
  const [shown, show] = useParam("requests");
  const decision = shown === "denied" ? shown : undefined;
  const audit = useList([record.id, "audit", decision], (paging) => sandbox.audit({ ...paging, decision }), POLLED);
  const denials = useRead([record.id, "denials"], () => sandbox.audit({ decision: "denied" }), POLLED).data;
  const dropped = denials?.dropped?.reduce((sum, each) => sum + each.count, 0);
  // A request that a rule refused, for its method or its path, is no matter of an unknown host.
  const unknown = denials?.items.flatMap(({ rule, host }) => (rule === undefined ? host : [])) ?? [];
  const none = (
    <Empty icon="globe" title={decision ? "Nothing was denied" : "No requests yet"}>
      Only what the sandbox's rules and your allowed hosts cover gets out.
    </Empty>
  );
  return (
    <>
      <Hosts allowed={record.egress.allow} denied={unknown.reverse()} changes={sandbox} />
      <div class="toolbar">
        <small class="grow">
          Requests to ports 80 and 443. Every other port is closed, and a try at one is not listed.
        </small>
        <Checkbox label="Denied only" checked={!!decision} onChange={() => show(decision ? undefined : "denied")} />
      </div>
      {!!dropped && <Notice tone="warn">The log is full, and has only counted {count(dropped)} more requests.</Notice>}
      <Rows query={audit} label="Requests" class="dense" empty={none}>
        {(entry) => <Request key={entry.id} {...entry} />}
      </Rows>
    </>
  );
}

function Request({ method, host, path, reason, decision, rule, status, at, ...entry }: AuditEntry): JSX.Element {
  const isUnknownHost = decision === "denied" && rule === undefined && reason?.includes("egress.allow");
  return (
    <li>
      <code class="method clip">{method}</code>
      <div class="grow">
        {/* The host is never cut: its end says whose it is. */}
        <code class="address">
          <b class="verbatim">{host}</b>
          <span class="clip muted" title={path}>
            {path}
          </span>
        </code>
        {reason && <small class="verbatim">{isUnknownHost ? "This host was not allowed." : reason}</small>}
      </div>
      {decision === "allowed" && <small>{[rule, status].filter(Boolean).join(" · ")}</small>}
      <Badge>{entry.count ? `${decision} ×${count(entry.count)}` : decision}</Badge>
      <Time at={at} />
    </li>
  );
}
