import type { JSX } from "preact";
import { signedIn } from "../state/account.ts";
import { POLLED, useList } from "../state/query.ts";
import { link } from "../state/route.ts";
import { Row, Rows } from "../ui/rows.tsx";

export function Owners(): JSX.Element {
  const owners = useList(["owners"], signedIn().paddock.listOwners, POLLED);
  return (
    <Rows query={owners} label="Owners" class="card" empty="Nothing has been stored for any owner yet.">
      {({ name, used, quota }) => (
        <Row
          key={name}
          title={name}
          href={link(["data"], { owner: name })}
          facts={[`${used.sandboxes} of ${quota.sandboxes} sandboxes`, `${used.running} of ${quota.running} running`]}
        />
      )}
    </Rows>
  );
}
