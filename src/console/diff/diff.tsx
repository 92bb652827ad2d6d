import type { JSX } from "preact";
import { useRead } from "../state/query.ts";
import { Loaded } from "../ui/states.tsx";
import type { ViewProps } from "./view.tsx";

/** The diff view. Its code is fetched when it is first shown. */
export function Diff(props: ViewProps): JSX.Element {
  const code = useRead(["diff view"], async () => (await import("./view.tsx")).View, { staleTime: "static" });
  return <Loaded query={code}>{(View) => <View {...props} />}</Loaded>;
}
