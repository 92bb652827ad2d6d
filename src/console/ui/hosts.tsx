import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { ActionButton } from "./action-button.tsx";
import { Badge } from "./badge.tsx";

type Change = (input: { hosts: string[] }) => Promise<unknown>;

interface Props {
  readonly allowed: readonly string[] | undefined;
  /** Oldest first. */
  readonly denied: readonly string[];
  readonly changes: { readonly allowHosts: Change; readonly disallowHosts: Change };
}

/** The hosts that the user has allowed, and those that a sandbox or a task was denied. */
export function Hosts({ allowed = [], denied, changes }: Props): JSX.Element | null {
  // A row stays where it first appeared, so the sandbox cannot slide another host under the pointer.
  const hosts = useRef(new Set<string>()).current;
  for (const host of [...allowed, ...denied.filter((each) => !each.includes("*"))]) hosts.add(host);
  if (hosts.size === 0) return null;
  return (
    <ul class="rows dense hosts" aria-label="Hosts">
      {[...hosts].map((host) => {
        const isAllowed = allowed.includes(host);
        const [verb, change] = isAllowed ? ["Stop allowing", changes.disallowHosts] : ["Allow", changes.allowHosts];
        return (
          <li key={host}>
            <code class="grow verbatim">{host}</code>
            <Badge>{isAllowed ? "allowed" : "not allowed"}</Badge>
            <ActionButton
              verb={isAllowed ? "Stop allowing" : "Allow"}
              label={`${verb} ${host}`}
              needs="manager"
              run={() => change({ hosts: [host] })}
            />
          </li>
        );
      })}
    </ul>
  );
}
