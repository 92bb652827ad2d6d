import type { JSX } from "preact";
import { useRead } from "../state/query.ts";
import { link, route } from "../state/route.ts";
import { Notice } from "../ui/states.tsx";
import { useSandbox } from "./context.ts";

export function EnvironmentNotice(): JSX.Element | null {
  const { sandbox, record } = useSandbox();
  const { status, failure, leftOut } = useRead([record.id, "environment"], sandbox.getEnvironment).data ?? {};
  const problem = failure ?? leftOut;
  if (status !== "preparing" && status !== "failed" && !problem) return null;
  return (
    <Notice tone={problem ? "warn" : "idle"}>
      <span class="grow">
        {problem?.split("\n", 1)[0] ?? "The environment is being prepared. Commands and turns wait for it."}
      </span>
      <a href={link(["sandboxes", record.id, "environment"], route.value.params)}>See the log</a>
    </Notice>
  );
}
