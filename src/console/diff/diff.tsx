import type { ComponentType, JSX } from "preact";
import { useRead } from "../state/query.ts";
import { Loaded } from "../ui/states.tsx";
import type { ViewProps } from "./view.tsx";

/** The diff view. Its code is fetched when it is first shown. */
export function Diff(props: ViewProps): JSX.Element {
  const code = useRead(["diff view"], loadView, { staleTime: "static" });
  return <Loaded query={code}>{(View) => <View {...props} />}</Loaded>;
}

async function loadView(): Promise<ComponentType<ViewProps>> {
  try {
    return (await import("./view.tsx")).View;
  } catch (cause) {
    // A browser remembers a failed import, and after a deployment this page's version of the code is gone.
    throw new Error("The diff view did not load. Reload the page.", { cause });
  }
}
