import type { JSX } from "preact";
import { may } from "../state/account.ts";
import { ActionButton } from "../ui/action-button.tsx";
import { Empty, Loading } from "../ui/states.tsx";
import { useSandbox } from "./context.ts";

/** In place of what only a running sandbox can show. */
export function NotRunning(): JSX.Element {
  const { sandbox, record } = useSandbox();
  if (record.state === "starting") return <Loading>Starting…</Loading>;
  if (record.state === "saving") return <Loading>Saving…</Loading>;
  return (
    <Empty
      icon="moon"
      title={record.state === "failed" ? "This sandbox did not start" : "This sandbox is asleep"}
      action={<ActionButton verb="Wake it" kind="primary" run={() => sandbox.wake()} />}
    >
      Its files are saved, and it uses no machine until it is needed.
      {!may("member") && " A read-only token cannot wake it."}
    </Empty>
  );
}
