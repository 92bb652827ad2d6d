import type { JSX } from "preact";
import { signedIn } from "../state/account.ts";
import { POLLED, useList } from "../state/query.ts";
import { Rows } from "../ui/rows.tsx";

export function Owners(): JSX.Element {
  const owners = useList(["owners"], signedIn().paddock.listOwners, POLLED);
  return (
    <Rows query={owners} label="Owners" class="card" empty={<p>No owner has a sandbox, a token or a person yet.</p>}>
      {({ name, used, quota }) => (
        <li key={name}>
          <b class="grow verbatim">{name}</b>
          <small>
            {used.sandboxes} of {quota.sandboxes} sandboxes · {used.running} of {quota.running} running
          </small>
        </li>
      )}
    </Rows>
  );
}
