import type { JSX } from "preact";
import { ROLES, type Role } from "../../protocol/roles.ts";
import { may } from "../state/account.ts";
import { Select } from "../ui/fields.tsx";

/** A form's field `role`. It offers none that is stronger than the user's own. */
export function RoleSelect({ usual }: { usual: Role }): JSX.Element {
  const choices = Object.fromEntries(ROLES.filter(may).map((role) => [role, role]));
  return <Select name="role" label="Role" choices={choices} usual={usual} />;
}
