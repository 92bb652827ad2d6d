import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import type { AuditEntry } from "../../protocol/api/egress.ts";
import { useSandbox } from "../sandbox/context.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Badge } from "../ui/states.tsx";

/** The hosts that the user has allowed, and those that the sandbox was denied. `denied` is newest first. */
export function Hosts({ denied }: { denied: AuditEntry[] }): JSX.Element | null {
  const { sandbox, record, canManage } = useSandbox();
  const allowed = record.egress.allow ?? [];
  // A request that a rule refused, for its method or its path, is no matter of an unknown host.
  const unknown = denied.filter(({ rule, host }) => rule === undefined && !host.includes("*"));
  // A row stays where it first appeared, so the sandbox cannot slide another host under the pointer.
  const hosts = useRef(new Set<string>()).current;
  for (const host of [...allowed, ...unknown.map(({ host }) => host).reverse()]) hosts.add(host);
  if (hosts.size === 0) return null;
  return (
    <ul class="rows dense hosts" aria-label="Hosts">
      {[...hosts].map((host) => {
        const isAllowed = allowed.includes(host);
        const verb = isAllowed ? "Stop allowing" : "Allow";
        const change = isAllowed ? sandbox.disallowHosts : sandbox.allowHosts;
        return (
          <li key={host}>
            <code class="grow verbatim">{host}</code>
            <Badge tone={isAllowed ? "good" : "idle"}>{isAllowed ? "allowed" : "not allowed"}</Badge>
            {canManage && (
              <ActionButton key={verb} label={`${verb} ${host}`} run={() => change({ hosts: [host] })}>
                {verb}
              </ActionButton>
            )}
          </li>
        );
      })}
    </ul>
  );
}
