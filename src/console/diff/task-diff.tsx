import type { JSX } from "preact";
import { signedIn } from "../state/account.ts";
import { useRead } from "../state/query.ts";
import { Loaded } from "../ui/states.tsx";
import { Diff } from "./diff.tsx";
import type { DiffSource } from "./source.ts";
import type { ViewProps } from "./view.tsx";

interface Props extends Omit<ViewProps, "source"> {
  readonly id: string;
  readonly try: number;
}

/** The stored diff of one of a task's tries. */
export function TaskDiff({ id, try: index, ...props }: Props): JSX.Element {
  const { paddock } = signedIn();
  const changes = useRead([id, "changes", index], () => paddock.listTaskChanges({ id, try: index }));
  const read: DiffSource["read"] = (request) => paddock.readTaskChange({ id, try: index, ...request });
  return (
    <Loaded query={changes}>{(list) => <Diff source={{ ...list, name: `${id}.${index}`, read }} {...props} />}</Loaded>
  );
}
